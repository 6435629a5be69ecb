# yaml-language-server: $schema=../../schemas/rjob.schema.json

# Counts the requests for each page. It runs on this machine with no Hadoop,
# and on the cluster that HADOOP_CONF_DIR names if that is set.
project: page-views

jobs:
  views:
    input: file:logs/*.log
    output: out/views
    files: [pages.awk, sum.awk]
    env:
      STATUS: 200
    streaming:
      mapper: awk -f pages.awk
      combiner: awk -f sum.awk
      reducer: awk -f sum.awk
