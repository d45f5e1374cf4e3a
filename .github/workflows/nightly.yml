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
    timeout-minutes: 120
    env:
      BUILD: cargo build --release --locked -p castally
      HISTORY: reports/runs/history.db
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the base may be many commits back
          persist-credentials: false
      - run: sudo apt-get update -q && sudo apt-get install -qy valgrind
      - run: sh -c "$BUILD"
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.HISTORY }}
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      - if: ${{ inputs.accept }}
        run: target/release/castally history accept --history "$HISTORY" --reason="$REASON"
        env:
          REASON: ${{ inputs.accept }}
      - run: >-
          target/release/castally nightly scenarios/nightly --budget 5m
          --build-base "$BUILD" --base-binary target/release/castally
          --history "$HISTORY" --machine github-ubuntu-24.04 --out reports/runs/nightly
      - if: ${{ !cancelled() }}
        run: cat reports/runs/nightly/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: ${{ env.HISTORY }}
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: nightly
          path: reports/runs/
