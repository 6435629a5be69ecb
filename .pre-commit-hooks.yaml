- id: rjob-validate
  name: rjob validate
  description: Check rjob's manifests, and the scripts and jars that they name
  entry: rjob validate
  language: rust
  # A manifest can name any file, and a fleet is checked as a whole.
  pass_filenames: false
  always_run: true
  # Left open, it would run again at every other stage that is installed, such as commit-msg.
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
