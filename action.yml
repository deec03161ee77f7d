name: Ticketsmith
description: Turn an issue into a tested, reviewed pull request.
branding:
  icon: git-pull-request
  color: gray-dark

inputs:
  task:
    description: A ticket's link, or plain words. Left out, the label or the /smith comment that started the workflow decides.
    default: ""
  github-token:
    description: Needs write access to contents, issues and pull requests.
    default: ${{ github.token }}
  config:
    description: The path of a smith.yml.
    default: ""

outputs:
  status:
    description: The run's status, or "skipped" when the event started none.
    value: ${{ steps.run.outputs.status }}
  pr-url:
    description: The pull request's address.
    value: ${{ steps.run.outputs.pr-url }}
  cost-usd:
    description: What the run cost, or nothing when the price is unknown.
    value: ${{ steps.run.outputs.cost-usd }}

runs:
  using: composite
  steps:
    - name: Install the sandbox and Ticketsmith
      shell: bash
      run: |
        if [[ $RUNNER_OS == Linux ]] && ! command -v bwrap >/dev/null; then
          sudo apt-get update -qq
          sudo apt-get install -qq bubblewrap
          # Ubuntu 24.04 forbids the user namespaces that bubblewrap needs. Other systems lack the setting.
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
        fi
        python3 -m venv "$RUNNER_TEMP/ticketsmith"
        "$RUNNER_TEMP/ticketsmith/bin/pip" install --quiet \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    - name: Run
      id: run
      shell: bash
      # Text reaches the script only as a variable or a file. An expression inside `run` would become shell code.
      env:
        TASK: ${{ inputs.task }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        SMITH_CONFIG: ${{ inputs.config }}
      run: |
        smith="$RUNNER_TEMP/ticketsmith/bin/smith"
        result="$RUNNER_TEMP/ticketsmith-run.json"
        code=0
        if [[ -n $TASK ]]; then
          GH_HOST=$GITHUB_SERVER_URL "$smith" run --file - --repo "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --headless --json <<<"$TASK" >"$result" || code=$?
        else
          "$smith" action --json >"$result" || code=$?
        fi
        jq --raw-output '"status=\(.status)", "pr-url=\(.pr_url // "")", "cost-usd=\(.cost_usd // "")"' \
          "$result" >>"$GITHUB_OUTPUT"
        exit "$code"
