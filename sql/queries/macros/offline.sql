{# Whether a number cannot play its part. An infinite score still has a place in the order. #}
{% macro is_unusable(name, value=none) -%}
{%- set value = value or name -%}
{%- if name == 'score' -%}
isnan({{ value }})
{%- elif name == 'position' -%}
{{ value }} < 0 or {{ value }} > 2000000000
{%- else -%}
not isfinite({{ value }})
{%- endif -%}
{%- endmacro %}


{# As `read_value`; a grade may also be true or false. #}
{% macro offline_value(field, kind, spelling) -%}
{%- set value = rankwh.read_value(field, kind, spelling) -%}
{%- if field.name == 'grade' and kind == 'text' -%}
coalesce({{ value }}, cast({{ rankwh.as_flag('grade', kind) }} as double))
{%- else -%}
{{ value }}
{%- endif -%}
{%- endmacro %}


{# What can be wrong with a row: each condition, and its message. A weight or a ts may be missing. #}
{% macro row_faults(fields, kinds) %}
{% set faults = {'rankwh_problem is not null': rankwh.reason('rankwh_problem')} %}
{% for field in fields %}
    {% set value = 'value_' ~ loop.index %}
    {% set is_missing = rankwh.is_missing(field.name, kinds[field.name], field.type) %}
    {% if field.required %}
        {% set missing = 'the ' ~ field.name ~ ' is missing' ~ (' or NaN' if field.type == 'number' else '') %}
        {% do faults.update({value ~ ' is null and ' ~ is_missing: rankwh.literal(missing)}) %}
    {% endif %}
    {% if field.type != 'name' %}
        {% set wanted = {'whole': 'a whole number from 0 up', 'number': 'a number', 'time': 'a time'}[field.type] %}
        {% set message = "printf('the " ~ field.name ~ " ''%s'' is not " ~ wanted ~ "', left(" ~ rankwh.text(field.name) ~ ', 50))' %}
        {% do faults.update({value ~ ' is null and not ' ~ is_missing: message, rankwh.is_unusable(field.name, value): message}) %}
    {% endif %}
{% endfor %}
{{ return(faults) }}
{% endmacro %}


{# A judged query that has no row in `scores` scores 0. #}
{% macro value_in(scores, measure) -%}
coalesce({{ scores }}.{{ rankwh.identifier(measure.column) }}, 0)
{%- endmacro %}


{# Whether two rows of a group may have the same number. It clears most groups of up to 62 for far less
   than grouping by the number would cost. A shift to the right needs no test for overflow;
   by 63 it leaves no bit, which only makes the group look crowded. #}
{% macro is_crowded(number='cast(position as integer)') -%}
count(*) > bit_count(bit_or({{ 2 ** 62 }} >> cast({{ number }} & 63 as bigint)))
{%- endmacro %}
