name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.13"}
          - {os: macos-latest, python: "3.12"}
          - {os: windows-latest, python: "3.11"}
    runs-on: ${{ matrix.os }}
    steps:
      # The package's folders are links, which Git for Windows makes only when told to.
      - run: git config --global core.symlinks true && git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --require-hashes --no-deps -r requirements.lock
      - run: python -m pip install --no-deps --no-build-isolation --editable .
      - run: python -m pytest -q -n auto --dist loadfile

  assistants:
    strategy:
      fail-fast: false
      matrix:
        client: [claude, codex, codex-direct, gemini]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - run: sudo apt-get update -qq && sudo apt-get install -qq -y zsh
      # The rig's network namespace and Codex's sandbox both need user namespaces.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-assistants ONLY=${{ matrix.client }}

  snapshot:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: make lint
      - name: Build and gate
        run: make rebuild
      - name: Export
        run: |
          .venv/bin/vault --store snapshots snapshot export examples.fieldvault
          .venv/bin/vault snapshot verify examples.fieldvault
      - uses: actions/upload-artifact@v4
        with:
          name: snapshot
          path: examples.fieldvault
          if-no-files-found: error
