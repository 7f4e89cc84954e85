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
  pack:
    strategy:
      fail-fast: false
      matrix:
        # A binary needs the C and C++ libraries that it was built on, so Linux builds on Debian 12, not on the runner.
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, container: "node:20-bookworm" }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: "node:20-bookworm" }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      MACOSX_DEPLOYMENT_TARGET: "13.5"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - name: Check that the tag names the packages' version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p "require('./native/package.json').version")"
      - name: Install the tools on Linux
        if: runner.os == 'Linux'
        run: |
          git config --global --add safe.directory "$PWD"
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends \
            cmake ninja-build python3-pip chromium ffmpeg libopenmpi-dev openmpi-bin
      - name: Install the tools on macOS
        if: runner.os == 'macOS'
        run: brew install ffmpeg
      - name: Install the CUDA compiler
        if: matrix.platform == 'linux-x64'
        run: bash tools/install-cuda.sh
      - run: npx --yes pnpm@10 test
      - run: npx --yes pnpm@10 test:install
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Test the same build on Node 24
        run: node node_modules/vitest/vitest.mjs run
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  publish:
    # The scope on the public registry is not this project's, so there is no default.
    if: github.ref_type == 'tag' && vars.DET_REGISTRY != ''
    needs: pack
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v5
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          registry-url: ${{ vars.DET_REGISTRY }}
          scope: "@det"
      - name: Publish the binaries, and then the packages that need them
        env:
          NODE_AUTH_TOKEN: ${{ secrets.DET_REGISTRY_TOKEN }}
        run: |
          for platform in darwin-arm64 linux-arm64 linux-x64; do
            for file in "./$platform"/registry/det-*-"$platform"-*.tgz; do
              npm publish "$file" --access public
              rm "$file"
            done
          done
          for file in ./linux-x64/registry/*.tgz; do npm publish "$file" --access public; done
