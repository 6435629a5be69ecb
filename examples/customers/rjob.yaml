# yaml-language-server: $schema=../../schemas/rjob.schema.json

# One job for each row of customers.csv. Add a row, and only that customer's job runs.
project: customer-reports

targets:
  local:
    default: true

jobs:
  revenue:
    for-each:
      customer: { csv: customers.csv, key: id }
    when: "{{ customer.active }}"
    parallel: 2
    input: "orders/{{ customer.id }}"
    output: "out/{{ customer.region }}/{{ customer.id }}"
    name: "Revenue of {{ customer.name }}"
    reducers: "{{ customer.reducers }}"
    files: [revenue.awk]
    env:
      CURRENCY: "{{ customer.currency }}"
    streaming:
      mapper: cat
      reducer: awk -f revenue.awk
