{# Scores results against judgments: one row per judged query, with a column for each measure.
   docs/dbt.md describes the arguments. It is a single SELECT, so it may follow the caller's own WITH. #}
{% macro evaluate(
    results, judgments, measures=none,
    query_id='query_id', item_id='item_id', position=none, score=none, first_position=1,
    judged_query_id=none, judged_item_id=none, grade='grade', weight='weight', ts='ts',
    group_by=[], run_by=[], rater=none
) -%}
{%- do rankwh.check_relations({'results': results, 'judgments': judgments}) -%}
{%- do rankwh.check_columns(
    {'query_id': query_id, 'item_id': item_id, 'weight': weight, 'ts': ts},
    {'position': position, 'score': score, 'grade': grade, 'rater': rater,
     'judged_query_id': judged_query_id, 'judged_item_id': judged_item_id}) -%}
{%- set result_types, judged_types = rankwh.types_in(results), rankwh.types_in(judgments) -%}
{%- set rater = rater or ('rater' if 'rater' in judged_types else none) -%}
{%- set order = rankwh.order_of(result_types, position, score, first_position) -%}
{%- set measures = rankwh.parse_measures(rankwh.default_offline_measures() if measures is none else measures) -%}
{%- do rankwh.refuse_log_measures(measures) -%}
{%- set shared, naming = rankwh.group_columns('group_by', group_by), rankwh.group_columns('run_by', run_by) -%}
{%- set outputs = naming.values() | list + shared.values() | list -%}
{%- do rankwh.check_distinct(outputs + ['query_id'] + measures | map(attribute='column') | list) -%}
{%- set groups = naming | list + shared | list -%}
{%- set values = {'grade': rankwh.double(grade or 1), 'weight': rankwh.double(weight), 'ts': ts} -%}
{%- set columns = rankwh.judged_columns(measures) -%}
{%- set each_run = ' cross join (select distinct ' ~ naming | join(', ') ~ ' from rankwh_results) as runs' if naming else '' -%}
select * from (

with rankwh_results as (
    select
        {%- for name in groups %}
        {{ outputs[loop.index0] }} as {{ name }},
        {%- endfor %}
        {{ rankwh.id_in(result_types, query_id) }} as query_id,
        {{ rankwh.id_in(result_types, item_id) }} as item_id,
        {{ order.sql }} as {{ order.name }}
        {%- if order.rival %},
        {{ order.rival }} as score
        {%- endif %}
    from {{ results }}
),

rankwh_judgments as (
    select distinct
        {%- for name, column in shared.items() %}
        {{ column }} as {{ name }},
        {%- endfor %}
        {{ rankwh.id_in(judged_types, judged_query_id or query_id) }} as query_id,
        {{ rankwh.id_in(judged_types, judged_item_id or item_id) }} as item_id
        {%- for name in columns %},
        {{ values[name] }} as {{ name }}
        {%- endfor %}
        {%- if rater %},
        {{ rankwh.id_in(judged_types, rater) }} as rater
        {%- endif %}
    from {{ judgments }}
),

rankwh_judged as (
    {%- if rater %}
    select * from (
        {{ rankwh.over_raters('rankwh_judgments', shared | list + ['query_id', 'item_id'], columns) | indent(8) }}
    ) as pairs{{ each_run }}
    {%- else %}
    select * from rankwh_judgments{{ each_run }}
    {%- endif %}
),

rankwh_positions as (
    {%- if order.name == 'score' %}
    select
        *,
        {{ rankwh.position_by_score((groups + ['query_id']) | join(', ')) }} as position
    from rankwh_results
    {%- else %}
    select * from rankwh_results where position >= 1
    {%- endif %}
),

rankwh_items as (
    {{ rankwh.graded_items('rankwh_positions', 'rankwh_judged', measures, groups) | indent(4) }}
),

rankwh_scores as (
    {{ rankwh.score('rankwh_items', groups + ['query_id'], measures) | indent(4) }}
),

-- A query keeps the id that the judgments give it, or else the first of its spellings there.
rankwh_spellings as (
    select *, row_number() over (partition by {{ (shared | list + ['query_id']) | join(', ') }} order by given_query_id) as spelling
    from (
        select distinct
            {%- for name, column in shared.items() %}
            {{ column }} as {{ name }},
            {%- endfor %}
            {{ judged_query_id or query_id }} as given_query_id,
            {{ rankwh.id_in(judged_types, judged_query_id or query_id) }} as query_id
        from {{ judgments }}
    ) as spelled
),

rankwh_queries as (
    select * from rankwh_spellings{{ each_run }} where spelling = 1
),

rankwh_faults as (
    {{ rankwh.faults(order.name, groups, shared | list, columns, order.rival, rater) | indent(4) }}
)

select
    {%- for name in groups %}
    queries.{{ name }} as {{ outputs[loop.index0] }},
    {%- endfor %}
    queries.given_query_id as query_id
    {%- for column in measures | map(attribute='column') %},
    coalesce(scores.{{ rankwh.identifier(column) }}, 0) as {{ rankwh.identifier(column) }}
    {%- endfor %}
from rankwh_queries as queries
left join rankwh_scores as scores on {{ rankwh.same_list('queries', 'scores', groups) }}
-- A fault stops the query, and the error quotes it.
where (select {{ rankwh.stop_on_fault() }} from rankwh_faults) = 0

) as rankwh_evaluated
{%- endmacro %}


{# A sentence for each thing in `evaluate`'s inputs that would make a figure wrong. #}
{% macro faults(order, groups, shared, columns, has_both=false, has_raters=false) -%}
{%- set query = (shared + ['query_id']) | join(', ') -%}
select 'a result has no query id or no item id' as fault
from rankwh_results
where query_id is null or item_id is null

union all
select 'a judgment has no query id or no item id'
from rankwh_judgments
where query_id is null or item_id is null

union all
select 'a result of query ' || query_id || ' has a null or NaN {{ order }}'
from rankwh_results
where {{ order }} is null or {{ rankwh.is_nan(order) }}

union all
select 'a judgment of query ' || query_id || ' has a null, NaN or infinite {{ columns | reject('eq', 'ts') | join(' or ') }}'
from rankwh_judgments
where grade is null or not {{ rankwh.is_finite('grade') }}{{ ' or not ' ~ rankwh.is_finite('weight') if 'weight' in columns }}

union all
select 'item ' || item_id || ' of query ' || query_id || ' has judgments that disagree. Keep one{{ ' for each rater' if has_raters else ', or pass rater' }}'
from rankwh_judgments
group by {{ query }}, item_id{{ ', rater' if has_raters }}
having count(*) > 1
{%- if order == 'position' %}

union all
select 'query ' || query_id || ' has a position that is fractional, or below first_position. Pass first_position=0 if you count from 0'
from rankwh_results
where position < 1 or position <> floor(position)

union all
select 'query ' || query_id || ' has two items in one position. Pass run_by if the results hold several runs, or order by score'
from rankwh_results
group by {{ (groups + ['query_id', 'position']) | join(', ') }}
having min(item_id) <> max(item_id)
{%- endif %}
{%- if has_both %}

union all
select 'query ' || query_id || ' has one order by position and another by score. Pass the argument position or score'
from (
    select query_id, score, min(score){{ rankwh.running((groups + ['query_id']) | join(', '), 'position') }} as lowest
    from rankwh_results
) as in_order
where score > lowest
{%- endif %}

union all
select 'the results and the judgments have no query in common'
from (
    select max(is_result) as is_result, min(is_result) as is_unjudged
    from (
        select {{ query }}, 1 as is_result from rankwh_results
        union all
        select {{ query }}, 0 from rankwh_judgments
    ) as both_sides
    group by {{ query }}
) as queries
where is_result = 1
group by is_result
having min(is_unjudged) = 1
{%- endmacro %}
