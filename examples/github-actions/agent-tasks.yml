# Runs each task of the matrix on a runner of its own. Nothing is applied or pushed: download a task's artifact, run
# "agent-bridge import" on it in your clone, and review, approve and apply it there.
#
# Copy this file to .github/workflows/, write your own tasks and verify command, and set in the repository:
#   variable AGENT_BRIDGE_GIT_URL  the git URL to build Agent Bridge from
#   secret   CODEX_API_KEY         the key that codex uses
name: Agent tasks

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  task:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: pager
            task: Fix the off-by-one error in the pager, and add a test for it
            owns: src
          - name: docs
            task: Bring the manual up to date with the command line's options
            owns: docs
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17

      - name: Install Agent Bridge and codex
        env:
          GIT_URL: ${{ vars.AGENT_BRIDGE_GIT_URL }}
        run: |
          git clone --depth 1 -- "${GIT_URL:?set the repository variable AGENT_BRIDGE_GIT_URL}" "$RUNNER_TEMP/agent-bridge"
          "$RUNNER_TEMP/agent-bridge/bridge-cli/bin/agent-bridge" --version
          echo "$RUNNER_TEMP/agent-bridge/bridge-cli/bin" >> "$GITHUB_PATH"
          npm install --global @openai/codex@0.177.3
          # The sandbox needs bubblewrap, and user namespaces, which this Ubuntu restricts.
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Delegate
        id: delegate
        env:
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
          TASK: ${{ matrix.task }}
          OWNS: ${{ matrix.owns }}
        run: |
          code=0
          agent-bridge delegate --agent codex --owns "$OWNS" --verify 'mvn -B -q verify' --fail-on-suspected \
            --timeout 30m --json -- "$TASK" > "$RUNNER_TEMP/task.json" || code=$?
          echo "code=$code" >> "$GITHUB_OUTPUT"
          echo "id=$(jq -r '.id // empty' "$RUNNER_TEMP/task.json")" >> "$GITHUB_OUTPUT"

      - name: Summarize and export
        if: steps.delegate.outputs.id != ''
        env:
          ID: ${{ steps.delegate.outputs.id }}
          NAME: ${{ matrix.name }}
        run: |
          agent-bridge show "$ID" --markdown >> "$GITHUB_STEP_SUMMARY"
          agent-bridge export "$ID" --output "$RUNNER_TEMP/$NAME.zip"

      - uses: actions/upload-artifact@v4
        if: steps.delegate.outputs.id != ''
        with:
          name: task-${{ matrix.name }}
          path: ${{ runner.temp }}/${{ matrix.name }}.zip
          if-no-files-found: error

      - name: Judge
        env:
          CODE: ${{ steps.delegate.outputs.code }}
        run: |
          # Exit code 3 outranks 7, so a refusal would hide a failed check.
          if [ "$CODE" = 3 ]; then
            CODE=$(jq 'if .verify.passed == false or (.out_of_scope + .concerns | length) > 0 then 7
              elif .status == "timeout" then 4 elif .status != "completed" then 1 else 3 end' "$RUNNER_TEMP/task.json")
          fi
          case $CODE in
            0) echo "::notice::Done and verified. Import the artifact to apply it." ;;
            3) echo "::warning::The agent was refused something. Import the artifact to approve or dismiss it." ;;
            4) echo "::error::The task timed out. What it did so far is in the artifact."; exit 1 ;;
            5) echo "::error::The quota or budget is spent. Run this job again later."; exit 1 ;;
            6) echo "::error::The agent is missing or not signed in. Check CODEX_API_KEY."; exit 1 ;;
            7) echo "::error::The bridge said no, as for changes out of scope, a failed verify or a changed check. See the summary."; exit 1 ;;
            *) echo "::error::The task failed with exit code $CODE."; jq -c '.error // .failure' "$RUNNER_TEMP/task.json"; exit 1 ;;
          esac
