-- One row per query and judged item. Without a grade column, every judged item has grade 1.
{{ rankwh.materialize('view') }}

with listed as (
    select
        {{ rankwh.text_column('judgments', 'query') }} as query,
        {{ rankwh.text_column('judgments', 'item_id') }} as item_id,
        {{ 'grade' if rankwh.has_column('judgments', 'grade') else 1 }} as grade
    from {{ rankwh.input('judgments') }}
)

select query, item_id, {{ rankwh.double('max(grade)') }} as grade
from listed
group by query, item_id
