# Runs `castally nightly` every night, and keeps its history in the Actions cache.
name: castally nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: To accept the history's open regressions, give the reason
        type: string

permissions:
  contents: read

# Two runs at once would each save a history that lacks the other.
concurrency: castally-nightly

jobs:
  nightly:
    runs-on: @RUNNER@
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the base may be many commits back
          persist-credentials: false
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: |
          sudo apt-get update -q && sudo apt-get install -qy valgrind
          # An application runs in a network namespace of its own, which Ubuntu forbids by default.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          @INSTALL@
      - uses: actions/cache/restore@v4
        with:
          path: .castally/history.db
          key: castally-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: castally-history-
      - name: Accept regressions
        if: ${{ inputs.accept }}
        env:
          REASON: ${{ inputs.accept }}
        run: |
          @CASTALLY@ history accept --history .castally/history.db --reason="$REASON"
      - name: Check
        run: |
          @CASTALLY@ nightly @SCENARIOS@ --machine github
      - name: Show the summary
        if: ${{ !cancelled() }}
        run: cat .castally/nightly/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: .castally/history.db
          key: castally-history-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: castally-nightly
          path: .castally/
          include-hidden-files: true
