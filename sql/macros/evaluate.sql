{# Scores results against judgments: one row per judged query, with a column for each measure.
   docs/dbt.md describes the arguments. It is a single SELECT, so it may follow the caller's own WITH.
   This file types the caller's columns and words the faults; the work is in evaluate_steps.sql. #}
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
{%- set query = shared | list + ['query_id'] -%}
{%- set query_ids = rankwh.ids_that_meet(result_types, query_id, judged_types, judged_query_id or query_id) -%}
{%- set item_ids = rankwh.ids_that_meet(result_types, item_id, judged_types, judged_item_id or item_id) -%}

{%- set typing -%}
    select
        {%- for name in groups %}
        {{ outputs[loop.index0] }} as {{ name }},
        {%- endfor %}
        {{ query_ids.results | indent(8) }} as query_id,
        {{ item_ids.results | indent(8) }} as item_id,
        {{ order.sql }} as {{ order.name }}
        {%- if order.rival %},
        {{ order.rival }} as score
        {%- endif %}
    from {{ results }}
{%- endset -%}
{#- DuckDB would hold all the rows of a CTE that is read twice, so most engines read the results anew each time. -#}
{%- set is_stored = rankwh.dialect().get('stores_results') -%}
{%- set typed_results = 'rankwh_results' if is_stored else '(\n    ' ~ typing ~ '\n) as results' -%}
{%- set each_run = ' cross join rankwh_runs' if naming else '' -%}
select * from (

with rankwh_judgments as (
    select
        {%- for name, column in shared.items() %}
        {{ column }} as {{ name }},
        {%- endfor %}
        {{ judged_query_id or query_id }} as given_query_id,
        {{ query_ids.judgments | indent(8) }} as query_id,
        {{ item_ids.judgments | indent(8) }} as item_id
        {%- for name in columns %},
        {{ values[name] }} as {{ name }}
        {%- endfor %}
        {%- if rater %},
        {{ rankwh.id_in(judged_types, rater) | indent(8) }} as rater
        {%- endif %}
    from {{ judgments }}
),
{%- if is_stored %}

rankwh_results as (
    {{ typing }}
),
{%- endif %}

rankwh_rated as (
    {{ rankwh.judged_once('rankwh_judgments', query + ['item_id'] + (['rater'] if rater else []), columns) | indent(4) }}
),
{%- if naming %}

rankwh_runs as (select distinct {{ naming | join(', ') }} from {{ typed_results }}),
{%- endif %}

rankwh_judged as (
    {%- if rater %}
    select * from (
        {{ rankwh.over_raters('rankwh_rated', query + ['item_id'], columns) | indent(8) }}
    ) as pairs{{ each_run }}
    {%- else %}
    select * from rankwh_rated{{ each_run }}
    {%- endif %}
),

rankwh_queries as (
    {%- if query_ids.are_whole %}
    select distinct {{ query | join(', ') }}, query_id as given_query_id from rankwh_judgments
    {%- else %}
    -- A query keeps the id that the judgments give it, or else the first of its spellings there.
    select {{ query | join(', ') }}, given_query_id
    from (
        select *, row_number() over (partition by {{ query | join(', ') }} order by given_query_id) as spelling
        from (select distinct {{ query | join(', ') }}, given_query_id from rankwh_judgments) as spelled
    ) as spellings
    where spelling = 1
    {%- endif %}
),

rankwh_lists as (
    {{ rankwh.result_lists(typed_results, order.name, groups, [rankwh.fault_of_list(order.name)]) | indent(4) }}
),

rankwh_positions as (
    {{ rankwh.ranked_items(typed_results, order.name, rankwh.deepest_cutoff(measures), groups) | indent(4) }}
),

rankwh_items as (
    {{ rankwh.graded_items('rankwh_positions', 'rankwh_judged', measures, groups) | indent(4) }}
),

rankwh_scores as (
    {{ rankwh.query_scores('(select * from rankwh_queries' ~ each_run ~ ')', 'rankwh_items', measures, groups) | indent(4) }}
),

rankwh_faults as (
    {{ rankwh.faults(typed_results, order, groups, shared | list, columns, rater) | indent(4) }}
)

select
    {%- for name in groups %}
    {{ name }} as {{ outputs[loop.index0] }},
    {%- endfor %}
    given_query_id as query_id
    {%- for column in measures | map(attribute='column') %},
    {{ rankwh.identifier(column) }}
    {%- endfor %}
from rankwh_scores
-- A fault stops the query, and the error quotes it.
where (select {{ rankwh.stop_on_fault() }} from rankwh_faults) = 0

) as rankwh_evaluated
{%- endmacro %}


{# A sentence for each thing in `evaluate`'s inputs that would make a figure wrong. #}
{% macro faults(results, order, groups, shared, columns, has_raters) -%}
{%- set query = rankwh.text('query_id') -%}
{%- set infinite = 'not ' ~ rankwh.is_finite('grade') ~ (' or not ' ~ rankwh.is_finite('weight') if 'weight' in columns else '') -%}
select coalesce(row_fault, 'the results and the judgments have no query in common') as fault
from (
    {{ rankwh.lists_judged('rankwh_lists', 'rankwh_queries', shared, ['min(lists.fault) as row_fault']) | indent(4) }}
) as counted
where row_fault is not null or (all_lists > 0 and judged_lists = 0)

union all
select case
    when query_id is null or item_id is null then 'a judgment has no query id or no item id'
    else 'a judgment of query ' || {{ query }} || ' has a null, NaN or infinite {{ columns | reject('eq', 'ts') | join(' or ') }}'
end
from rankwh_judgments
where query_id is null or item_id is null or grade is null or {{ infinite }}

union all
select 'item ' || {{ rankwh.text('item_id') }} || ' of query ' || {{ query }}
    || ' has judgments that disagree. Keep one{{ ' for each rater' if has_raters else ', or pass rater' }}'
from rankwh_rated
where is_disputed
{%- if order.name == 'position' %}

union all
select 'query ' || {{ query }} || ' has two items in one position. Pass run_by if the results hold several runs, or order by score'
from (
    {{ rankwh.shared_positions(results, 'rankwh_lists', groups) | indent(4) }}
) as shared_positions
where position is not null
{%- endif %}
{%- if order.rival %}

union all
select 'query ' || {{ query }} || ' has one order by position and another by score. Pass the argument position or score'
from (
    {{ rankwh.out_of_order(results, 'score', groups) | indent(4) }}
) as out_of_order
{%- endif %}
{%- endmacro %}


{# An aggregate over a list's results: what is wrong with one of them, if anything. #}
{% macro fault_of_list(order) -%}
min(case
        when query_id is null or item_id is null then 'a result has no query id or no item id'
        {%- if order == 'position' %}
        when position is null then 'query ' || {{ rankwh.text('query_id') }}
            || ' has a position that is null, NaN, fractional, or below first_position. Pass first_position=0 if you count from 0'
        {%- else %}
        when score is null or {{ rankwh.is_nan('score') }} then 'a result of query ' || {{ rankwh.text('query_id') }} || ' has a null or NaN score'
        {%- endif %}
    end) as fault
{%- endmacro %}
