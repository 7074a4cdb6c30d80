{# Whether some list of these models skips a position. Only then do its positions differ from 1, 2, …, its length. #}
with lengths as (
    select {{ 'least(shown, ' ~ page ~ ')' if page else 'shown' }} as shown from recommendation_metrics where {{ rankwh.is_model(models) }}
)

select
    (select (sum(impressions), sum(impressions::hugeint * position)) from daily_positions where {{ rankwh.is_model(models) }})
    <> (select (sum(shown), sum(shown::hugeint * (shown + 1) // 2)) from lengths)
