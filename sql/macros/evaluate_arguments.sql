{# The arguments of `evaluate`, read and checked. dbt would take a missing or wrong one for empty text. #}

{% macro default_offline_measures() %}
{{ return(['ndcg@10', 'ap', 'rr', 'precision@10', 'recall@100']) }}
{% endmacro %}


{% macro refuse_log_measures(measures) %}
{% for measure in measures if measure.logs_only %}
    {{ rankwh.refuse_measure(measure.name, 'It needs logs, which `rankwh metrics` reads; a run and its judgments cannot give it.') }}
{% endfor %}
{% endmacro %}


{# The types of a table's or a view's columns, by name. Those of a CTE cannot be asked. #}
{% macro types_in(relation) %}
{% set types = {} %}
{% for column in (adapter.get_columns_in_relation(relation) if relation is not string and execute else []) %}
    {% do types.update({column.name | lower: column.dtype}) %}
{% endfor %}
{{ return(types) }}
{% endmacro %}


{% macro type_in(types, column) -%}
{{ types.get(column | trim('"`') | lower, '') }}
{%- endmacro %}


{% macro id_in(types, column) -%}
{{ rankwh.clean_column(column, 'name', rankwh.type_in(types, column)) }}
{%- endmacro %}


{# An id of the results, and the same id of the judgments. Ids are text, but two integer columns compare alike, and faster. #}
{% macro ids_that_meet(result_types, result_id, judged_types, judged_id) %}
{% set are_whole = rankwh.kind_of_type(rankwh.type_in(result_types, result_id)) == 'whole'
    and rankwh.kind_of_type(rankwh.type_in(judged_types, judged_id)) == 'whole' %}
{{ return({
    'are_whole': are_whole,
    'results': result_id if are_whole else rankwh.id_in(result_types, result_id),
    'judgments': judged_id if are_whole else rankwh.id_in(judged_types, judged_id)
}) }}
{% endmacro %}


{# What orders the results. If the caller does not say, a table that has a score and no position does;
   and in one that has both, they must agree. #}
{% macro order_of(columns, position, score, first_position) %}
{% if position and score %}
    {{ rankwh.refuse_argument('give position or score, not both.') }}
{% elif first_position not in [0, 1] %}
    {{ rankwh.refuse_argument('first_position is 0 or 1.') }}
{% elif score or (not position and 'score' in columns and 'position' not in columns) %}
    {{ return({'name': 'score', 'sql': rankwh.double(score or 'score'), 'rival': none}) }}
{% endif %}
{{ return({
    'name': 'position',
    'sql': rankwh.position_in(columns, position or 'position', first_position),
    'rival': rankwh.double('score') if not position and 'score' in columns else none
}) }}
{% endmacro %}


{# A position as an integer from 1, or null if it cannot be one. #}
{% macro position_in(types, column, first_position) -%}
{%- set is_whole = rankwh.kind_of_type(rankwh.type_in(types, column)) == 'whole' -%}
{%- set number = column if is_whole else rankwh.double(column) -%}
case when {{ number }} between {{ first_position }} and 2000000000{{ ' and ' ~ number ~ ' - floor(' ~ number ~ ') = 0' if not is_whole }}
            then cast({{ number }} as integer){{ ' + 1' if first_position == 0 }} end
{%- endmacro %}


{# The caller's columns, under numbered names that cannot meet one of ours. #}
{% macro group_columns(argument, columns) %}
{% set numbered = {} %}
{% for column in (columns if columns is defined and columns is iterable and columns is not string else [columns]) %}
    {% if column is not string or not modules.re.match('(?:\\w+|"[^"]+"|`[^`]+`)$', column) %}
        {{ rankwh.refuse_argument(argument ~ " is a list of column names, such as ['model'].") }}
    {% endif %}
    {% do numbered.update({argument ~ '_' ~ loop.index: column}) %}
{% endfor %}
{{ return(numbered) }}
{% endmacro %}


{% macro check_relations(relations) %}
{% for argument, relation in relations.items() if not relation or (relation is not string and relation.identifier is not defined) %}
    {{ rankwh.refuse_argument(argument ~ " is a relation or the name of a CTE, as in evaluate(ref('results'), ref('judgments')).") }}
{% endfor %}
{% endmacro %}


{% macro check_columns(required, optional) %}
{% for argument, column in required.items() | list + optional.items() | list %}
    {% if not (column is string and column | trim) and not (column is none and argument in optional) %}
        {{ rankwh.refuse_argument(argument ~ " is a column's name in quotes, as in " ~ argument ~ "='my_column'.") }}
    {% endif %}
{% endfor %}
{% endmacro %}


{% macro check_distinct(outputs) %}
{% for name in outputs if outputs.count(name) > 1 %}
    {{ rankwh.refuse_argument("two columns of the result would be called " ~ name ~ ". Name it once in group_by or run_by, or rename it.") }}
{% endfor %}
{% endmacro %}


{% macro refuse_argument(remedy) %}
{{ exceptions.raise_compiler_error('rankwh.evaluate: ' ~ remedy) }}
{% endmacro %}
