name: macOS

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: make test
      # Tests skip where no sandbox works, so this step is what fails if Seatbelt does not hold.
      - run: .venv/bin/pytest tests/workspace/test_shell.py
        env:
          SMITH_TEST_NO_SKIPS: "1"
