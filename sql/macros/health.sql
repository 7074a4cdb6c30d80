{# What the health checks share. They count in ticks of ten minutes, numbered from 1970. #}

{% macro tick(ts) -%}
cast(floor({{ rankwh.epoch_seconds(ts) }} / 600) as bigint)
{%- endmacro %}


{# The start of a tick, as a time of day in words. #}
{% macro time_of(tick) -%}
{%- set of_the_day = 'mod(' ~ tick ~ ', 144)' -%}
lpad({{ rankwh.text(rankwh.quotient(of_the_day, 6)) }}, 2, '0') || ':' || {{ rankwh.text('mod(' ~ of_the_day ~ ', 6)') }} || '0'
{%- endmacro %}


{# SQL for a sentence. Its `words` are fixed text in which each {} stands for the next of the SQL `values`. #}
{% macro sentence(words, values=[]) -%}
{%- set parts = [] -%}
{%- for text in (words.split() | join(' ')).split('{}') -%}
{%- do parts.extend([rankwh.literal(text)] if text else []) -%}
{%- do parts.extend([] if loop.last else ['coalesce(' ~ rankwh.text(values[loop.index0]) ~ ", '')"]) -%}
{%- endfor -%}
{{ rankwh.text(parts | join('\n        || ')) }}
{%- endmacro %}


{# What a check found, and on a line of its own the remedy. #}
{% macro finding(cause, remedy, values=[]) -%}
{{ rankwh.sentence(cause, values) }} || {{ rankwh.literal('\n' ~ remedy.split() | join(' ')) }}
{%- endmacro %}


{# The columns of int_rankwh__requests that name its person, the better one first. #}
{% macro person_ids() %}
{{ return(['user_id'] + (['device_id'] if 'device_id' in rankwh.request_ids() else [])) }}
{% endmacro %}


{# A request's id of the kind that `matched_by` names. #}
{% macro id_of(request, matched_by) -%}
case {{ matched_by }}{% for id in ['request_id'] + rankwh.person_ids() %} when '{{ id }}' then {{ request }}.{{ id }}{% endfor %} end
{%- endmacro %}


{# Whether it is beyond chance that none of so many `hits` falls within a share of the `trials`.
   The chance must be under e to the power of -`limit`, which for 15 is one in three million. #}
{% macro is_beyond_chance(hits, trials_within, trials, limit=15) -%}
-({{ hits }}) * ln(1 - {{ rankwh.double(trials_within) }} / ({{ trials }} + 1)) >= {{ limit }}
{%- endmacro %}


{# One row per stretch of a day in which the other hours predict many hits, and almost none came.

   `series` has a row per tick and value of its `keys`: its `trials`, the `hits` that they earned, and the `arrivals`
   from the log that may have a hole. A tick is silent if it has at most a tenth of what its trials predict of both.
   Hours with few trials predict little, so a quiet night is no stretch.

   A ranker that breaks at noon leaves some silent ticks by chance. So the slower side of a stretch must predict
   many hits too, unless it is so much slower that it is a part of the hole. #}
{% macro silent_stretches(series, keys) -%}
{%- set keys = keys | join(', ') -%}
with totalled as (
    select
        *,
        {%- for name in ['trials', 'hits', 'arrivals'] %}
        sum({{ name }}) over (partition by {{ keys }}) as all_{{ name }}{{ ',' if not loop.last }}
        {%- endfor %}
    from {{ series }}
),

rated as (
    select *, 10 * hits * all_trials <= all_hits * trials and 10 * arrivals * all_trials <= all_arrivals * trials as is_silent
    from totalled
),

numbered as (
    select
        *,
        {{ rankwh.count_if('not is_silent') }} over (partition by {{ keys }} order by tick) as lively_ticks,
        sum(trials) over (partition by {{ keys }} order by tick) as trials_so_far,
        sum(hits) over (partition by {{ keys }} order by tick) as hits_so_far
    from rated
),

runs as (
    select
        {{ keys }},
        min(tick) as first_tick,
        max(tick) as last_tick,
        sum(trials) as trials,
        sum(hits) as hits,
        min(hits_so_far - hits) / nullif(min(trials_so_far - trials), 0) as rate_before,
        min(all_hits - hits_so_far) / nullif(min(all_trials - trials_so_far), 0) as rate_after
    from numbered
    where is_silent
    group by {{ keys }}, lively_ticks
    having {{ rankwh.is_beyond_chance('max(all_hits) - sum(numbered.hits)', 'sum(numbered.trials)', 'max(all_trials)') }}
)

select {{ keys }}, first_tick, last_tick, trials, hits
from runs
where rate_before is null or rate_after is null
    or trials * least(rate_before, rate_after) >= 15
    or 20 * least(rate_before, rate_after) < greatest(rate_before, rate_after)
{%- endmacro %}


{# An id without what exports tend to change: letter case, punctuation, a final .0, and a prefix or zeros in front. #}
{% macro loosely(id) -%}
{%- set plain = rankwh.without('lower(' ~ id ~ ')', '[.]0$|[-_:./# {}]') -%}
coalesce(nullif({{ rankwh.without(plain, '^[a-z0]+') }}, ''), {{ plain }})
{%- endmacro %}


{# Whether a day is published whatever its checks find. #}
{% macro is_forced(day) -%}
{{ day }} in (cast(null as date){% for each in rankwh.variable('forced_days', []) %}, date {{ rankwh.literal(each) }}{% endfor %})
{%- endmacro %}


{# Whether a log has lost rows of a day since it was built: 3% and at least ten of them, or all that a final day had. #}
{% macro has_lost_rows(now, then, was_final) -%}
(100.0 * ({{ then }} - {{ now }}) >= greatest(1000, 3.0 * {{ then }}) or ({{ now }} = 0 and {{ then }} > 0 and {{ was_final }}))
{%- endmacro %}


{# Whether a row of rejected_rows counts against its day. The runner lends a row without a time its neighbour's day,
   and weighs it against its file instead. A wild time counts against both, as a broken clock may spoil one day. #}
{% macro has_own_day(rejected) -%}
true
{%- for name in rankwh.variable('undated', []) %}
        and not exists (
            select 1 from undated_{{ name }} as undated
            where {{ rejected }}.input = '{{ name }}' and undated.file = {{ rejected }}.file and undated.line = {{ rejected }}.line
                and {{ rejected }}.code not in ('early_ts', 'future_ts')
        )
{%- endfor %}
{%- endmacro %}
