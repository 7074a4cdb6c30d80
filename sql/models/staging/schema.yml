version: 2

models:
  - name: stg_rankwh__impressions
    columns:
      - &ts
        name: ts
        description: A row without a time belongs to no day, so it would be counted nowhere.
        data_tests: [not_null]
  - name: stg_rankwh__events
    columns:
      - *ts
