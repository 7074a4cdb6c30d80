{# Whether a number can play its part. An infinite score still has a place in the order. #}
{% macro is_usable(name, value=none) -%}
{%- set value = value or name -%}
{%- if name == 'score' -%}
not isnan({{ value }})
{%- elif name == 'position' -%}
{{ value }} between 0 and 2000000000 and {{ value }} = floor({{ value }})
{%- else -%}
isfinite({{ value }})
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


{# CASE branches that name the first value of a row that cannot be used. A weight or a ts may be missing. #}
{% macro faulty_values(fields, kinds) -%}
{%- set wanted = {'position': 'a whole number from 0 up', 'ts': 'a time'} -%}
{%- for field in fields %}
{%- set value = 'value_' ~ loop.index %}
{%- set is_missing = rankwh.is_missing(field.name, kinds[field.name], field.type) %}
{%- if field.required %}
        when {{ value }} is null and {{ is_missing }} then 'the {{ field.name }} is missing{{ ' or NaN' if field.type == 'number' }}'
{%- endif %}
{%- if field.type != 'name' %}
        when {{ value }} is null and not {{ is_missing }}
            {%- if field.type != 'time' %} or not ({{ rankwh.is_usable(field.name, value) }}){% endif %}
            then 'the {{ field.name }} ''' || left({{ rankwh.text(field.name) }}, 50) || ''' is not {{ wanted.get(field.name, 'a number') }}'
{%- endif %}
{%- endfor -%}
{%- endmacro %}


{# A judged query that has no row in `scores` scores 0. #}
{% macro value_in(scores, measure) -%}
coalesce({{ scores }}.{{ rankwh.identifier(measure.column) }}, 0)
{%- endmacro %}


{# Whether two rows of a group have the same position, or positions a multiple of 32 apart. #}
{% macro is_crowded() -%}
count(*) > {{ rankwh.count_small_values('cast(position as integer) & 31') }}
{%- endmacro %}
