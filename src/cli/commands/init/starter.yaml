# yaml-language-server: $schema=./rjob.schema.json

project: "PROJECT"

targets:
  local:
    default: true
  # To run the same job on a cluster, with `rjob apply -t cluster`:
  # cluster:
  #   hadoop-conf: /etc/hadoop/conf

jobs:
  views:
    input: file:logs/web*.log # from this folder; without `file:`, a path on the target
    output: out/views
    files: [pages.awk, sum.awk]
    env:
      STATUS: 200
    streaming:
      mapper: awk -f pages.awk
      reducer: awk -f sum.awk
