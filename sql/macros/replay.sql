{# Replays a candidate's order on logged lists, under a given curve of position bias: one row per metric.
   docs/dbt.md describes the arguments. It is a single SELECT, so it may follow the caller's own WITH. #}
{% macro replay(
    impressions, candidate, curve=none, exponent=none, k=10,
    request_id='request_id', user_id='user_id', item_id='item_id', position='position',
    click='clicked', grade='grade', revenue=none, key=none, score='score'
) -%}
{%- do rankwh.check_replay(impressions, candidate, curve, exponent, k,
    {'request_id': request_id, 'item_id': item_id, 'position': position, 'score': score},
    {'user_id': user_id, 'click': click, 'grade': grade, 'revenue': revenue, 'key': key}) -%}
{%- set metrics = (['clicks'] if click else []) + (['dcg'] if grade else []) + (['revenue'] if revenue else []) -%}
select * from (

with rankwh_logged as (
    select distinct
        {{ rankwh.clean_column(request_id) }} as list_key,
        {{ rankwh.clean_column(key or request_id) }} as id_key,
        {{ rankwh.clean_column(user_id or 'null') }} as user_id,
        {{ rankwh.clean_column(item_id) }} as item_id,
        {{ rankwh.double(position) }} as position,
        case when {{ rankwh.number(click or 0) }} > 0 then 1 else 0 end as clicks,
        {{ rankwh.gain(rankwh.double(grade or 0)) }} as gain,
        coalesce({{ rankwh.double(revenue or 0) }}, 0) as revenue
    from {{ impressions }}
),

rankwh_candidate as (
    select
        {{ rankwh.clean_column(key or request_id) }} as id_key,
        {{ rankwh.clean_column(item_id) }} as item_id,
        {{ rankwh.double(score) }} as score
    from {{ candidate }}
),

rankwh_ranks as (
    {{ rankwh.replay_ranks('rankwh_candidate') | indent(4) }}
),

-- The candidate's nth item takes the nth position that the logged list filled.
rankwh_shown as (
    select *, row_number() over (partition by list_key order by position) as nth
    from rankwh_logged
    where id_key in (select id_key from rankwh_candidate)
),

rankwh_earned as (
    select * from rankwh_shown where clicks > 0 or gain > 0 or revenue <> 0
),

rankwh_placed as (
    {{ rankwh.replay_places('rankwh_earned', 'rankwh_shown', 'rankwh_ranks') | indent(4) }}
),

rankwh_moves as (
    select
        coalesce('user ' || earned.user_id, 'request ' || earned.list_key) as person,
        earned.position,
        taken.position as new_position,
        earned.clicks,
        earned.gain,
        earned.revenue
    from rankwh_earned as earned
    left join rankwh_placed as placed on placed.list_key = earned.list_key and placed.position = earned.position
    left join rankwh_shown as taken on taken.list_key = earned.list_key and taken.nth = placed.nth
),

rankwh_requests as (
    select coalesce('user ' || user_id, 'request ' || list_key) as person, count(*) as requests
    from (select distinct user_id, list_key from rankwh_shown) as lists
    group by coalesce('user ' || user_id, 'request ' || list_key)
),

rankwh_propensities as (
    {%- if curve %}
    {%- for value in curve %}
    {{ 'union all ' if not loop.first }}select {{ loop.index }} as position, {{ rankwh.double(value / curve[0]) }} as propensity
    {%- endfor %}
    {%- else %}
    select distinct position, power(position, {{ rankwh.double(-exponent) }}) as propensity from rankwh_logged where position >= 1
    {%- endif %}
),

rankwh_exposure as (
    {{ rankwh.replay_exposure('rankwh_shown', 'rankwh_ranks', 'rankwh_propensities') | indent(4) }}
),

rankwh_sums as (
    {{ rankwh.replay_sums('rankwh_moves', 'rankwh_propensities', k, metrics) | indent(4) }}
),

rankwh_totals as (
    {{ rankwh.replay_totals('rankwh_sums', 'rankwh_requests', k, metrics) | indent(4) }}
),

rankwh_faults as (
    select fault from (
        {{ rankwh.replay_faults(curve | length if curve else none) | indent(8) }}
    ) as checks
    where fault is not null
)

select
    metric,
    logged,
    logged + difference as replayed,
    difference,
    difference - 1.96 * standard_error as ci_low,
    difference + 1.96 * standard_error as ci_high,
    requests,
    (select unlogged from rankwh_exposure) as unlogged
from rankwh_totals
-- A fault stops the query, and the error quotes it. The outer join keeps a row to fail on.
right join (select {{ rankwh.stop_on_fault() }} as faults from rankwh_faults) as checked on true
where checked.faults = 0

) as rankwh_replayed
{%- endmacro %}


{# A sentence for each thing in `replay`'s inputs that would make a figure wrong, among nulls.
   Each relation is read once, as Trino plans it anew for every use and stops at 150 stages. #}
{% macro replay_faults(curve_length) -%}
select case
    when list_key is null or has_no_item or position is null then 'an impression has no request id, item id or position'
    when position < 1 or position <> floor(position)
        then 'request ' || list_key || ' has a position that is fractional or below 1. If you count from 0, add 1 in the argument position'
    when impressions > 1 then 'request ' || list_key || ' has two rows for one position. Keep one'
end as fault
from (
    select list_key, position, count(*) as impressions, count(item_id) < count(*) as has_no_item
    from rankwh_logged
    group by list_key, position
) as slots

union all
select 'a row of the candidate has a null id, or a null or NaN score'
from rankwh_candidate
where id_key is null or item_id is null or score is null or {{ rankwh.is_nan('score') }}

union all
select case
    when count(*) = 0 then 'the candidate and the impressions have no request in common'
    {%- if curve_length %}
    else 'request ' || min(case when position > {{ curve_length }} then list_key end)
        || ' goes on below the end of the curve. Give a longer curve, or an exponent'
    {%- endif %}
end
from rankwh_shown
{%- endmacro %}


{% macro check_replay(impressions, candidate, curve, exponent, k, required, optional) %}
{% set problems = [] %}
{% for name, relation in {'impressions': impressions, 'candidate': candidate}.items() if not relation or (relation is not string and relation.identifier is not defined) %}
    {% do problems.append(name ~ " is a relation or the name of a CTE, as in replay(ref('impressions'), ref('candidate'), exponent=0.5).") %}
{% endfor %}
{% if (curve is none) == (exponent is none) %}
    {% do problems.append('give either curve=[1, 0.6, …] or exponent=0.5. `rankwh bias` measures the curve.') %}
{% elif curve is none and not (exponent is number and 0 <= exponent <= 5) %}
    {% do problems.append('exponent is a number from 0 to 5.') %}
{% elif exponent is none and not (curve and curve is sequence and curve | select('number') | select('gt', 0) | list == curve | list) %}
    {% do problems.append('curve is a list of numbers above 0, one for each position.') %}
{% endif %}
{% if k is not integer or k < 1 %}
    {% do problems.append('k is a whole number from 1 up.') %}
{% endif %}
{% for name, column in required.items() | list + optional.items() | list if not (column is string and column | trim) and not (column is none and name in optional) %}
    {% do problems.append(name ~ " is a column's name in quotes, as in " ~ name ~ "='my_column'.") %}
{% endfor %}
{% if not (optional.click or optional.grade or optional.revenue) %}
    {% do problems.append('name at least one of click, grade and revenue.') %}
{% endif %}
{% if problems %}
    {{ exceptions.raise_compiler_error('rankwh.replay: ' ~ problems[0]) }}
{% endif %}
{% endmacro %}
