# Turns an issue with the label "agent" into a pull request, and takes "/agent" comments and reviews there.
# Copy it to .github/workflows/. The manual's page on pull requests lists the variables and secrets.
name: Agent

on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]

permissions: {}

env:
  SOURCE: ${{ vars.AGENT_BRIDGE_GIT_URL }}
  CONFIG: ${{ vars.AGENT_BRIDGE_CONFIG || '{}' }}
  INSTALL: |
    command -v agent-bridge || git clone --depth 1 -- "$SOURCE" "$RUNNER_TEMP/bridge"
    echo "$RUNNER_TEMP/bridge/bridge-cli/bin" >> "$GITHUB_PATH"
    mkdir "$RUNNER_TEMP/state" "$RUNNER_TEMP/work"
    echo "$CONFIG" > "$RUNNER_TEMP/state/config.json"
    echo "AGENT_BRIDGE_HOME=$RUNNER_TEMP/state" >> "$GITHUB_ENV"

jobs:
  respond:
    # The agent works here, in a box, and the token can only read.
    if: startsWith(github.event.comment.body, '/agent') || github.event.review ||
      (github.event_name == 'issues' && contains(github.event.issue.labels.*.name, 'agent'))
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: agent
    permissions: {contents: read, issues: read, pull-requests: read}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with: {ref: "${{ github.event.repository.default_branch }}", fetch-depth: 0, persist-credentials: true}
      - name: Install
        run: |
          eval "$INSTALL"
          command -v codex || npm install --global @openai/codex@0.177.3
          command -v bwrap || { sudo apt-get update && sudo apt-get install -y bubblewrap && sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0; }
      - name: Respond
        continue-on-error: true # The verdict goes into the pull request.
        env:
          GH_TOKEN: ${{ secrets.FORGE_READ_TOKEN || github.token }}
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
          VERIFY: ${{ vars.AGENT_VERIFY || 'mvn -B -q verify' }}
        run: exec agent-bridge respond --event "$GITHUB_EVENT_PATH" --sandbox --verify "$VERIFY" --repair 2 --json > "$RUNNER_TEMP/work/response.json"
      - name: Export
        if: always()
        working-directory: ${{ runner.temp }}/work
        run: |
          jq -e 'has("id")' response.json
          id=$(jq -r '.id // empty' response.json)
          [ -z "$id" ] || agent-bridge export "$id" --output task.zip
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        if: always()
        with: {name: work, path: "${{ runner.temp }}/work"}

  publish:
    # None of the repository's code runs here, so the token may write.
    needs: respond
    if: always() && needs.respond.result != 'skipped'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: agent
    permissions: {contents: write, issues: write, pull-requests: write}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with: {ref: "${{ github.event.repository.default_branch }}", fetch-depth: 0, persist-credentials: true, token: "${{ secrets.FORGE_WRITE_TOKEN || github.token }}"}
      - name: Install
        run: eval "$INSTALL"
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with: {name: work, path: "${{ runner.temp }}/work"}
      - name: Publish
        env:
          GH_TOKEN: ${{ secrets.FORGE_WRITE_TOKEN || github.token }}
          WORK: ${{ runner.temp }}/work
        run: |
          [ ! -e "$WORK/task.zip" ] || agent-bridge publish "$(agent-bridge import "$WORK/task.zip" --json | jq -r .id)"
          [ -z "$(jq '.reply // empty' "$WORK/response.json")" ] || agent-bridge publish --reply "$WORK/response.json"
