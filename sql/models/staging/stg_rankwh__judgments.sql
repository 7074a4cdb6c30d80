{# One row per query and judged item. Without a grade column, every judged item has grade 1. #}
{{- config(enabled=false) if not rankwh.has_input('judgments') }}

select
    {{ rankwh.text('query') }} as query,
    {{ rankwh.text('item_id') }} as item_id,
    {{ rankwh.double('max(grade)' if rankwh.has_column('judgments', 'grade') else 1) }} as grade
from {{ var('judgments', none) }}
group by {{ rankwh.text('query') }}, {{ rankwh.text('item_id') }}
