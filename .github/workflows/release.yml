# Publishes a tag such as v2.102.0. This workflow has never run.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-go@v5
        with:
          go-version-file: sandbox/go.mod
          cache: false
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm run check
      - name: Import the signing key
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
        run: printenv GPG_PRIVATE_KEY | gpg --batch --import
      - name: Build, test and sign
        env:
          GPG_FINGERPRINT: ${{ vars.GPG_FINGERPRINT }}
        run: npm run release -- --key "$GPG_FINGERPRINT"
      - run: RELEASE=release npm run test:release
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md release/*_*
