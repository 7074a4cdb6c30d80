{# One row per judged query, with the measures of its grades and those of its items. #}
with of_grades as (
    select * replace (query_id::text as query_id)
    from ({{ rankwh.query_scores('(select query_id from queries)', 'items', of_grades) }})
)

{{ rankwh.query_scores('of_grades', 'described', of_items) if of_items else 'from of_grades' }}
