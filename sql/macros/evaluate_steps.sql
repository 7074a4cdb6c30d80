{# The steps that check and score a run. `evaluate` chains them as CTEs, and `rankwh eval` runs them one at a time.

   `results` has the `groups`, query_id, item_id, and a position from 1 or a score. The groups name a list beside its query. #}

{# One row for each of the `keys`, so that a judgment that is given twice counts once. Two that differ are disputed. #}
{% macro judged_once(judgments, keys, columns, carried=[]) -%}
select
    {{ keys | join(', ') }},
    {%- for name in columns + carried %}
    max({{ name }}) as {{ name }},
    {%- endfor %}
    min(grade) < max(grade)
    {%- for name in columns if name != 'grade' %}
        or min({{ name }}) <> max({{ name }}) or count({{ name }}) not in (0, count(*))
    {%- endfor %} as is_disputed
from {{ judgments }}
group by {{ keys | join(', ') }}
{%- endmacro %}


{# One row for each list, with any aggregates `beside` its own. By position, only a list that `is_crowded` can have
   a position filled twice: its bits clear a list of up to 63 for far less than grouping by the position would. #}
{% macro result_lists(results, order, groups=[], beside=[]) -%}
{%- set list = (groups + ['query_id']) | join(', ') -%}
select
    {{ ([list] + beside) | join(', ') }}
    {%- if order == 'position' %},
    count(*) > {{ rankwh.bit_count(rankwh.bits_of('mod(position, 63)')) }} as is_crowded
    {%- endif %}
from {{ results }}
group by {{ list }}
{%- endmacro %}


{# The positions that hold two items. A row that is merely there twice is no fault. #}
{% macro shared_positions(results, lists, groups=[]) -%}
select query_id, position, min(item_id) as one, max(item_id) as another
from {{ results }}
where query_id in (select query_id from {{ lists }} where is_crowded)
group by {{ (groups + ['query_id', 'position']) | join(', ') }}
having min(item_id) <> max(item_id)
{%- endmacro %}


{# The items that have a higher `score` than the one at the position before them. #}
{% macro out_of_order(results, score, groups=[]) -%}
select query_id, item_id, position
from (
    select
        *,
        lag({{ score }}) over (partition by {{ (groups + ['query_id']) | join(', ') }} order by position, {{ score }} desc) as score_before
    from {{ results }}
    where not {{ rankwh.is_nan(score) }}
) as in_order
where {{ score }} > score_before
{%- endmacro %}


{# One row: how many lists there are, and how many of them are of the judged `queries`, and any aggregates `beside`. #}
{% macro lists_judged(lists, queries, groups=[], beside=[]) -%}
select count(*) as all_lists, count(queries.query_id) as judged_lists{% for each in beside %}, {{ each }}{% endfor %}
from {{ lists }} as lists
left join {{ queries }} as queries on {{ rankwh.same_list('lists', 'queries', groups) }}
{%- endmacro %}


{# The results with their positions. By position, those below the `cutoff` are left out.
   By score and `with_ties`, each has the first and the last position of its score too. #}
{% macro ranked_items(results, order, cutoff=none, groups=[], with_ties=false) -%}
{%- set list = (groups + ['query_id']) | join(', ') -%}
{%- if order == 'position' -%}
select * from {{ results }}{{ ' where position <= ' ~ cutoff if cutoff }}
{%- else -%}
select
    {{ list }},
    item_id,
    {%- if with_ties %}
    rank() over (partition by {{ list }} order by score desc nulls last) as first_tied,
    count(*) over (partition by {{ list }} order by score desc nulls last) as last_tied,
    {%- endif %}
    {{ rankwh.position_by_score(list) }} as position
from {{ results }}
{%- endif -%}
{%- endmacro %}


{# The last position that any of the measures reads, or none if one of them reads whole lists. #}
{% macro deepest_cutoff(measures) %}
{% set cutoffs = [] %}
{% for measure in measures %}
    {% do cutoffs.append(measure.arguments.get('k')) %}
{% endfor %}
{{ return(none if none in cutoffs else (cutoffs + [1]) | max) }}
{% endmacro %}


{# One row for each of the judged `queries`, from the graded `items`. A query without any scores 0. #}
{% macro query_scores(queries, items, measures, groups=[]) -%}
select
    queries.*
    {%- for column in measures | map(attribute='column') %},
    coalesce(scores.{{ rankwh.identifier(column) }}, 0) as {{ rankwh.identifier(column) }}
    {%- endfor %}
from {{ queries }} as queries
left join (
    {{ rankwh.score(items, groups + ['query_id'], measures) | indent(4) }}
) as scores on {{ rankwh.same_list('queries', 'scores', groups) }}
{%- endmacro %}
