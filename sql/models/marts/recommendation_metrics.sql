-- One row per accepted request. A request with no relevant item scores 0, and what could not be measured is null.
-- Against judgments, a request whose query has none is not scored: each measure of them but `judged` is null.
{{ rankwh.materialize('daily') }}
{%- set measures = rankwh.daily_measures() %}
{%- set scores = 'by_judgments' if rankwh.has_input('judgments') else 'by_behaviour' %}
{%- set is_scored = 'judged.query is not null' if rankwh.has_input('judgments') else true %}
{%- set amounts = rankwh.signals() | selectattr('kind', 'in', ['sum', 'max']) | map(attribute='name') | list %}
{%- set own_ndcg = {} %}
{%- for surface, k in rankwh.of_surfaces('k').items() %}{% do own_ndcg.update({surface: scores ~ '.ndcg_at_' ~ k}) %}{% endfor %}
{%- do rankwh.refuse_other_types(ref('int_rankwh__request_items'), amounts | select('in', rankwh.setting('signals')) | list) %}

with {% for grades, ranking in rankwh.measures_by_grades().items() -%}
by_{{ grades }} as (
    {%- set items = '(select * from ' ~ ref('int_rankwh__graded_items') ~ " where grades = '" ~ grades ~ "') as items" %}
    {{ rankwh.score(items, ['request_key'], ranking) | indent(4) }}
),

{% endfor -%}
counts as (
    {{ rankwh.count_behaviour(ref('int_rankwh__behaviour'), ['request_key']) | indent(4) }}
),

-- A day may have items of which none has a viewing time, or purchases of which none has a value.
days as (
    select
        dt,
        count(seconds) = 0 as lacks_seconds,
        {{ rankwh.any_row('purchased') }} and {{ rankwh.count_if('(purchased and revenue = 0) or revenue <> 0') }} = 0 as lacks_revenue
    from {{ ref('int_rankwh__request_items') }}
    group by dt
),

scored as (
    select
        requests.dt,
        requests.request_id,
        requests.user_id,
        {%- for name in rankwh.request_ids() %}
        requests.{{ name }},
        {%- endfor %}
        requests.model,
        {%- for name, column in rankwh.request_facts().items() if name != 'query' or name not in rankwh.setting('dimensions') | map('lower') %}
        requests.{{ name }} as {{ rankwh.identifier(column) }},
        {%- endfor %}
        requests.ts,
        requests.shown,
        {%- for column, _, needs in rankwh.request_counts() %}
        {{ rankwh.zero_or_null('counts.' ~ rankwh.identifier(column), rankwh.are_known(needs)) }} as {{ rankwh.identifier(column) }},
        {%- endfor %}
        {{ rankwh.zero_or_null(rankwh.for_surface('requests.surface', own_ndcg, scores ~ '.ndcg_at_' ~ rankwh.setting('k')), [is_scored]) }} as ndcg
        {%- for measure in measures | rejectattr('logs_only') %},
        {%- set needs = measure.reads + (['behaviour'] if measure.is_of_behaviour else []) %}
        {%- set conditions = [not measure.is_judged or measure.family == 'judged' or is_scored] + rankwh.are_known(needs) %}
        {%- set column = rankwh.identifier(measure.column) %}
        {{ rankwh.zero_or_null(('by_judgments.' if measure.is_judged else 'by_behaviour.') ~ column, conditions) }} as {{ column }}
        {%- endfor %}
    from {{ ref('int_rankwh__requests') }} as requests
    left join counts on counts.request_key = requests.request_key
    {%- for grades in rankwh.measures_by_grades() %}
    left join by_{{ grades }} on by_{{ grades }}.request_key = requests.request_key
    {%- endfor %}
    left join days on days.dt = requests.dt
    {%- if rankwh.has_input('judgments') %}
    left join (select distinct query from {{ ref('stg_rankwh__judgments') }}) as judged on judged.query = requests.query
    {%- endif %}
    where requests.problem is null
),

{% if rankwh.has_sessions() -%}
sessions_counted as (
    {{ rankwh.count_sessions('scored', rankwh.request_ids() + rankwh.request_facts().values() | map('lower') | list) | indent(4) }}
),

in_sessions as (
    select
        scored.*
        {%- for name in rankwh.session_counts() %},
        cast(counted.{{ name }} as bigint) as {{ name }}
        {%- endfor %}
    from scored
    left join sessions_counted as counted on counted.dt = scored.dt and counted.request_id = scored.request_id
),

{% endif -%}
rated as (
    select
        *
        {%- for measure in measures if measure.logs_only and measure.family not in ['revenue', 'team'] %},
        {{ rankwh.request_ratio(measure) }} as {{ rankwh.identifier(measure.column) }}
        {%- endfor %}
    from {{ 'in_sessions' if rankwh.has_sessions() else 'scored' }}
)

select
    *
    {%- for measure in measures if measure.family == 'team' %},
    {{ rankwh.request_ratio(measure) }} as {{ rankwh.identifier(measure.column) }}
    {%- endfor %}
from rated
