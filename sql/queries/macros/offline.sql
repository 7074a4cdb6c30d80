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


{# As `read_value`; a grade may also be true or false, or one of the labels of `grades`. #}
{% macro offline_value(field, kind, spelling, grades) -%}
{%- set value = rankwh.read_value(field, kind, spelling) -%}
{%- if field.name == 'grade' and grades -%}
case
    {%- for label, grade in grades.items() %}
    when {{ 'lower(trim(grade::text)) = ' ~ rankwh.literal(label) if label is string else value ~ ' = ' ~ label }} then {{ grade }}::double
    {%- endfor %}
    when {{ value }} <= 0 or isnan({{ value }}) then {{ value }}
end
{%- elif field.name == 'grade' and kind == 'text' -%}
coalesce({{ value }}, cast({{ rankwh.as_flag('grade', kind) }} as double))
{%- else -%}
{{ value }}
{%- endif -%}
{%- endmacro %}


{# What can be wrong with a row: each condition, and its message. A weight or a ts may be missing.
   A row without a grade is `unrated`, whatever else it lacks. A rival is only compared, so it has no faults. #}
{% macro row_faults(fields, kinds, grades) %}
{% set faults = {'rankwh_problem is not null': rankwh.reason('rankwh_problem')} %}
{% for field in fields if field.name == 'grade' %}
    {% set value = 'value_' ~ (fields.index(field) + 1) %}
    {% do faults.update({rankwh.is_missing('grade', kinds.grade, 'number') ~ ' or isnan(' ~ value ~ ')': "'unrated'"}) %}
{% endfor %}
{% for field in fields if not field.name.startswith('rival') %}
    {% set value = 'value_' ~ (fields.index(field) + 1) %}
    {% set is_missing = rankwh.is_missing(field.name, kinds[field.name], field.type) %}
    {% if field.required and field.name != 'grade' %}
        {% set missing = 'the ' ~ field.name ~ ' is missing' ~ (' or NaN' if field.type == 'number' else '') %}
        {% do faults.update({value ~ ' is null and ' ~ is_missing: rankwh.literal(missing)}) %}
    {% endif %}
    {% if field.type != 'name' %}
        {% set wanted = {'whole': 'a whole number from 0 up', 'number': 'a number', 'time': 'a time'}[field.type] %}
        {% set wanted = 'in --grades' if grades and field.name == 'grade' else wanted %}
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


{# A cell's list. One without brackets is split at white space, commas, semicolons or bars. #}
{% macro cell_list(name, kind) -%}
{%- set cell = rankwh.identifier(name) -%}
{%- if kind == 'text' -%}
case
    when starts_with({{ cell }}, '[') then {{ rankwh.as_list(cell, kind) }}
    when not {{ rankwh.is_missing(cell, kind, 'name') }} then regexp_extract_all({{ cell }}, '[^\s,;|]+')
    else []
end
{%- else -%}
coalesce({{ cell }}, [])
{%- endif -%}
{%- endmacro %}
