{# An item's position in a list that is ordered by score. As in trec_eval, equal scores are ordered
   by item id, descending by bytes. #}
{% macro position_by_score(list='query_id', score='score', item_id='item_id') -%}
row_number() over (
            partition by {{ list }}
            order by {{ score }} desc nulls last, {{ rankwh.bytewise(rankwh.text(item_id)) }} desc
        )
{%- endmacro %}


{# The graded items that `score` takes, from a run and its judgments.

   `ranked` has the `groups`, query_id, item_id and position. `judged` has one row per item: the
   `groups`, query_id, item_id and the `judged_columns` of the measures.
   An item earns at its first position; a repeat of it fills a position, like an unjudged item.
   A caller that checks for repeats itself can spare the grouping with `may_repeat`.
   The `carried` columns of `ranked` come along with the position, and like it are least at an item's first place. #}
{% macro graded_items(ranked, judged, measures, groups=[], may_repeat=true, carried=[]) -%}
{%- set keys = groups + ['query_id'] -%}
{%- set columns = rankwh.judged_columns(measures) -%}
{%- set whole_list = measures | selectattr('whole_list') | list -%}
with rankwh_placed as (
    select {{ rankwh.columns_of('judged', keys + columns) }}
        {%- for name in ['position'] + carried %}, {{ ('min(ranked.%s)' if may_repeat else 'ranked.%s') | format(name) }} as {{ name }}{% endfor %}
    from {{ judged }} as judged
    left join {{ ranked }} as ranked
        on {{ rankwh.same_list('judged', 'ranked', groups) }} and judged.item_id = ranked.item_id
    {%- if not whole_list %}
    where judged.grade > 0
    {%- endif %}
    {%- if may_repeat %}
    group by {{ rankwh.columns_of('judged', keys + ['item_id'] + columns) }}
    {%- endif %}
)

select * from rankwh_placed
{%- if whole_list %}
union all
select distinct {{ rankwh.columns_of('ranked', keys) }}, {{ rankwh.columns_of('placed', columns) }}, {{ rankwh.columns_of('ranked', ['position'] + carried) }}
from {{ ranked }} as ranked
left join rankwh_placed as placed
    on {{ rankwh.same_list('ranked', 'placed', groups) }} and ranked.position = placed.position
where placed.position is null
{%- endif %}
{%- endmacro %}


{# What the measures read of a judgment: its grade, and perhaps its weight and ts. #}
{% macro judged_columns(measures) %}
{% set read = measures | map(attribute='reads') | sum(start=[]) %}
{{ return(['grade'] + ['weight', 'ts'] | select('in', read) | list) }}
{% endmacro %}


{# A join condition. Null is a group like any other. #}
{% macro same_list(left, right, groups) -%}
{{ left }}.query_id = {{ right }}.query_id
{%- for name in groups %} and {{ left }}.{{ name }} is not distinct from {{ right }}.{{ name }}{% endfor %}
{%- endmacro %}


{% macro columns_of(alias, names) -%}
{% for name in names %}{{ alias }}.{{ name }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}
