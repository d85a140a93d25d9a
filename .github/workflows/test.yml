# The systems that most users have. .ci/run is the whole check, on Linux amd64.
name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - {system: macOS arm64, runner: macos-15}
          - {system: Linux arm64, runner: ubuntu-24.04-arm}
    steps:
      - uses: actions/checkout@v5
        with:
          # The version comes from git describe.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Build
        id: build
        run: make build tmux
      # Each later step runs whatever the others did, so that one run shows all that is wrong on a system.
      - name: Try a session's life
        run: bin/mam doctor --try
      - name: Test
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: make test
      - name: Check the release archives
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: make dist && scripts/check-release.sh
