{# Whether some list of a model skips a position. Only then do its positions differ from 1, 2, …, its length. #}
select
    (select (sum(impressions), sum(impressions::hugeint * position)) from daily_positions where {{ rankwh.is_model([model]) }})
    <> (select (sum(shown), sum(shown::hugeint * (shown + 1) // 2)) from requests where {{ rankwh.is_model([model]) }})
