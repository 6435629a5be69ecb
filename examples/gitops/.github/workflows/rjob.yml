# Needs a runner that has rjob on its PATH and, for `apply`, can reach the cluster.
name: rjob

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  RJOB_TARGET: prod

jobs:
  review:
    # Neither command contacts the cluster or runs a job's code.
    if: github.event_name == 'pull_request'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: rjob validate --strict --format github
      - run: rjob diff "origin/$GITHUB_BASE_REF" --format markdown >> "$GITHUB_STEP_SUMMARY"

  apply:
    if: github.event_name == 'push'
    runs-on: self-hosted
    environment: prod
    concurrency: apply
    steps:
      - uses: actions/checkout@v4
      # A change that would rerun more jobs than this is left for a person to apply.
      - run: rjob apply --yes --max-reruns 100
