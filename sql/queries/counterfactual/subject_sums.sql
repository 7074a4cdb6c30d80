{# Two rows for each subject of the `moves`, one for each half: the changes, and their squares summed over the users.
   A gain is a total, and how many users come is chance too, so the squares are about 0 and not about their mean.
   `worth` is the revenue for each of the clicks that moved, or might have. #}
with users as (
    {{ rankwh.replay_sums('moves', 'propensities', k, ['clicks', 'revenue'], ['subject', 'half']) | indent(4) }}
),

halves as materialized (
    select
        subject,
        half,
        {{ rankwh.count_if('change_clicks <> 0') }} as users,
        sum(logged_clicks) as logged_clicks,
        sum(logged_revenue) as logged_revenue,
        sum(change_clicks) as clicks,
        sum(change_revenue) as revenue,
        sum(change_clicks ^ 2) as click_squares,
        sum(change_clicks * change_revenue) as products,
        sum(change_revenue ^ 2) as revenue_squares
    from users
    group by subject, half
),

subjects as (
    select subject, unnest([0, 1]) as half, {{ rankwh.ratio('sum(logged_revenue)', 'sum(logged_clicks)') }} as worth
    from halves
    group by subject
)

select
    {%- for name in ['users', 'clicks', 'revenue', 'worth', 'click_squares', 'products', 'revenue_squares'] %}
    coalesce({{ name }}, 0)::double as {{ name }}{{ ',' if not loop.last }}
    {%- endfor %}
from subjects
left join halves using (subject, half)
order by subject, half
