{# Rebuilds a day's lost row of `runs` from its other tables. The engine and the version cannot be recovered. #}
select
    date '{{ commit.day }}' as dt,
    cast({{ commit.run }} as bigint) as run_id,
    true as is_current,
    (select coalesce(bool_and(is_final), true) from daily_metrics) as is_final,
    epoch_ms({{ commit.run }}) as built_at,
    (
        select cast(coalesce(json_group_object(input, {'rows': row_count}), '{}') as text)
        from (select input, cast(sum(row_count) as bigint) as row_count from daily_quality group by input)
    ) as inputs,
    cast(json_object(
        'dimensions', (select coalesce(list(distinct dimension), []) from daily_segment_metrics),
        'measures', (select list(distinct metric) from daily_metrics),
        'digests', json_object()
    ) as text) as settings,
    (select coalesce(min(rules), '') from daily_metrics where metric = 'ap') as rules,
    (
        select cast(coalesce(json_group_object(kind, cast(latest as text)), '{}') as text)
        from (
            select 'impression' as kind, max(ts) as latest from recommendation_metrics having count(*) > 0
            union all
            select event_type, max(ts) from credited_events group by event_type
        )
    ) as seen_until,
    (select count(*) from recommendation_metrics) as requests,
    cast(0 as bigint) as verified_requests
