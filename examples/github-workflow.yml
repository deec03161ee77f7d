# Copy to .github/workflows/ticketsmith.yml, and point `uses` at your copy of Ticketsmith.
name: Ticketsmith

on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]

permissions: {}

jobs:
  smith:
    # This only saves starting a runner. The action itself checks who is asking.
    if: >-
      github.event.sender.type != 'Bot' && !github.event.issue.pull_request &&
      (github.event.label.name == 'smith' || contains(github.event.comment.body, '/smith'))
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    concurrency: ticketsmith-${{ github.event.issue.number }}
    permissions:
      contents: write
      issues: write
      pull-requests: write
    steps:
      - uses: your-org/ticketsmith@main
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
