name: Nightly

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
concurrency: nightly

jobs:
  nightly:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/cache/restore@v4
        with:
          path: reports/runs/history.db
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      - run: scripts/nightly
        env:
          NIGHTLY_MACHINE: github-ubuntu-24.04
          NIGHTLY_ACCEPT: ${{ inputs.accept }}
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: reports/runs/history.db
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: nightly
          path: reports/runs/
