# yaml-language-server: $schema=../../../schemas/rjob.schema.json

jobs:
  views:
    description: Requests that succeeded, by page and day.
    extends: [daily, sum]
    streaming:
      mapper: [awk, '$4 < 400 { print $3 "\t" 1 }']

  all-views:
    description: Requests that succeeded, by page, since the first day.
    extends: sum
    input: "{{ out }}/views/dt=*"
    output: "{{ out }}/all-views"
    streaming:
      mapper: cat
