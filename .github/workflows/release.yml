name: Release

on:
  push:
    tags: ["v[0-9]+.*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # Not musl: Kerberos is loaded at run time, which a static binary cannot do.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    env:
      NAME: rjob-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable build --release --locked
      - name: Check that the binary matches the tag and runs a job
        run: |
          rjob=$PWD/target/release/rjob
          test "$("$rjob" --version)" = "rjob ${GITHUB_REF_NAME#v}"
          cd "$(mktemp -d)"
          "$rjob" init
          "$rjob" apply --yes
      - name: Pack it with completions and man pages
        run: |
          mkdir -p "$NAME/completions"
          cp target/release/rjob README.md CHANGELOG.md LICENSE "$NAME"
          cp -R docs examples schemas "$NAME"
          "$NAME/rjob" completions bash > "$NAME/completions/rjob.bash"
          "$NAME/rjob" completions zsh > "$NAME/completions/_rjob"
          "$NAME/rjob" completions fish > "$NAME/completions/rjob.fish"
          "$NAME/rjob" completions --man "$NAME/man"
          # macOS's tar would add a `._` file for each file's attributes.
          COPYFILE_DISABLE=1 tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: ${{ env.NAME }}.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Publish the archives, with the tag's part of the changelog
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum -- *.tar.gz > SHA256SUMS)
          awk -v version="${GITHUB_REF_NAME#v}" '/^## / { on = $2 == version; next } on' CHANGELOG.md > notes.md
          test -s notes.md
          # A tag such as v0.2.0-rc.1 must not become the latest release.
          prerelease=false
          if [[ $GITHUB_REF_NAME == *-* ]]; then prerelease=true; fi
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file notes.md \
            --prerelease="$prerelease"
