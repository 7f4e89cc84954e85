name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  TURBO_TELEMETRY_DISABLED: 1

jobs:
  # One machine builds every addon, and runs those that it can emulate.
  pack:
    runs-on: ubuntu-24.04
    # The CUDA and MPI plug-ins need the C and C++ libraries that they were built on.
    container: node:20-bookworm
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag names the packages' version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p "require('./native/package.json').version")"
      - name: Install the tools
        run: |
          git config --global --add safe.directory "$PWD"
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends \
            cmake ninja-build python3-pip chromium ffmpeg libopenmpi-dev openmpi-bin
          bash tools/install-cuda.sh
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: npx --yes pnpm@10 test
      - run: npx --yes pnpm@10 test:platforms
      - run: npx --yes pnpm@10 exec node tools/test-install/run.mjs
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  # The packed files, on each platform's own hardware.
  use:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        platform: [linux-x64, linux-arm64, darwin-arm64, darwin-x64, win32-x64]
        node: [20, 24]
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
          package-manager-cache: false
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - name: Run the kernel tests
        if: matrix.node == 20 && matrix.platform != 'linux-x64'
        run: |
          chmod +x dist/kernel-tests/${{ matrix.platform }}/*
          dist/kernel-tests/${{ matrix.platform }}/det_tests* --gtest_brief=1
      - run: node tools/test-platforms/use.mjs ${{ matrix.platform }}

  # The same on Alpine, and on the oldest systems that the manual names.
  use-in-containers:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linuxmusl-x64, image: "node:20-alpine", setup: "true" }
          - { platform: linux-x64, image: "node:20-bullseye-slim", setup: "true" }
          - { platform: linux-x64, image: "amazonlinux:2023", setup: "dnf install -y nodejs20 nodejs20-npm" }
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - run: |
          docker run --rm --volume "$PWD:/det:ro" ${{ matrix.image }} sh -ec \
            '${{ matrix.setup }}; node /det/tools/test-platforms/use.mjs ${{ matrix.platform }}'

  # The README's two commands, in a clone.
  clone:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    defaults:
      run:
        shell: pwsh
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
          package-manager-cache: false
      - if: runner.os == 'Windows'
        uses: mlugg/setup-zig@v2
        with:
          version: 0.15.2
      - run: npx --yes pnpm@10 demo
      - run: npx --yes pnpm@10 test

  publish:
    # The scope on the public registry is not this project's, so there is no default.
    if: github.ref_type == 'tag' && vars.DET_REGISTRY != ''
    needs: [use, use-in-containers, clone]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          registry-url: ${{ vars.DET_REGISTRY }}
          scope: "@det"
      - name: Publish the binaries, and then the packages that need them
        env:
          NODE_AUTH_TOKEN: ${{ secrets.DET_REGISTRY_TOKEN }}
        run: |
          for file in ./registry/det-*-*-*-*.tgz; do
            npm publish "$file" --access public
            rm "$file"
          done
          for file in ./registry/*.tgz; do npm publish "$file" --access public; done
