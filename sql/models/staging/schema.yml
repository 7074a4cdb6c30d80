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
  - name: stg_rankwh__judgments
    data_tests:
      - rankwh.holds:
          name: rankwh_judgments_have_a_query_and_an_item
          arguments: {condition: "query is not null and item_id is not null"}
