{# A log in which a time that cannot be true is unknown, like one that cannot be read, and is the row's problem. #}
select
    {%- for column in columns if column not in ['ts', 'problem', 'detail'] %}
    {{ rankwh.identifier(column) }},
    {%- endfor %}
    case when rankwh_wild is null then ts end as ts,
    coalesce(rankwh_wild, problem) as problem,
    case when rankwh_wild is null then detail else {{ rankwh.text('ts') }} end as detail
from (
    select
        typed.*,
        case
            when typed.ts < timestamp '{{ earliest }}' then 'early_ts'
            when typed.ts >= cast(future.first_day as timestamp) then 'future_ts'
        end as rankwh_wild
    from ({{ source }}) as typed
    left join future_days_{{ name }} as future on future.file = typed.file
) as judged
