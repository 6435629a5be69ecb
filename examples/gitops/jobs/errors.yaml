# yaml-language-server: $schema=../../../schemas/rjob.schema.json

jobs:
  errors:
    description: Requests that failed, by status and day.
    extends: [daily, sum]
    streaming:
      mapper: [awk, '$4 >= 400 { print $4 "\t" 1 }']
