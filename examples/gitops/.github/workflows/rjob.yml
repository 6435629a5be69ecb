# Needs two groups of runners with rjob on their PATH. A pull request can rewrite this file, so
# `review` must not reach the cluster, and `cluster` should admit only this workflow on main.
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
    runs-on: { group: review }
    steps:
      - uses: actions/checkout@v4
        with:
          # HEAD is the trial merge, and HEAD^ the commit of main that it was made on.
          fetch-depth: 2
          persist-credentials: false
      - run: rjob validate --strict --format github
      - run: rjob diff HEAD^ --format markdown >> "$GITHUB_STEP_SUMMARY"

  apply:
    if: github.event_name == 'push'
    runs-on: { group: cluster }
    environment: prod
    concurrency: apply
    steps:
      - uses: actions/checkout@v4
        with:
          # Not the pushed commit: a run that is late or repeated would bring back older outputs.
          ref: main
          persist-credentials: false
      # A change that would rerun more jobs than this is left for a person to apply.
      - run: rjob apply --yes --max-reruns 100
