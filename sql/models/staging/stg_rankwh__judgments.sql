-- One row per query and judged item. Without a grade column, every judged item has grade 1.
-- An item with several raters has the mean of their grades.
{{ rankwh.materialize('view') }}

with listed as (
    select
        {{ rankwh.text_column('judgments', 'query') }} as query,
        {{ rankwh.text_column('judgments', 'item_id') }} as item_id,
        {{ rankwh.text_column('judgments', rankwh.optional('judgments', 'rater')) }} as rater,
        {{ 'grade' if rankwh.has_column('judgments', 'grade') else 1 }} as grade
    from {{ rankwh.input('judgments') }}
),

by_rater as (
    select query, item_id, {{ rankwh.double('max(grade)') }} as grade
    from listed
    group by query, item_id, rater
)

select query, item_id, {{ rankwh.mean_grade() }} as grade
from by_rater
group by query, item_id
