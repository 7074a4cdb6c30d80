{# Reads a value as people write it. `kind` is the column's type in the file, or none if it is absent.
   The result is null for a missing value, and for one that cannot be read. #}
{% macro read_value(field, kind, spelling) -%}
{%- set value = rankwh.identifier(field.name) if kind else 'null' -%}
{%- if field.type in ['id', 'name'] -%}
{{ rankwh.as_text(value, kind, field.type) }}
{%- elif field.type == 'integer' -%}
{{ value }}
{%- elif field.type == 'number' and field.is_attribute and kind == 'text' -%}
coalesce({{ rankwh.as_number(value, kind, spelling) }}, cast({{ rankwh.as_flag(value, kind) }} as integer))
{%- elif field.type == 'number' -%}
{{ rankwh.as_number(value, kind, spelling) }}
{%- elif field.type == 'whole' -%}
{{ rankwh.as_whole(value, kind) }}
{%- elif field.type == 'count' -%}
coalesce({{ rankwh.as_whole(value, kind) }}, cast({{ rankwh.as_flag(value, kind) }} as integer))
{%- elif field.type == 'flag' -%}
{{ rankwh.as_flag(value, kind) }}
{%- else -%}
{{ rankwh.as_time(value, kind, spelling) }}
{%- endif -%}
{%- endmacro %}


{# A query with other `values` in the place of some of its columns. #}
{% macro replaced(source, values) -%}
select
    * {{ 'except' if rankwh.is_spark() else 'exclude' }} ({% for name in values %}{{ rankwh.identifier(name) }}{{ ', ' if not loop.last }}{% endfor %})
    {%- for name, value in values.items() %},
    {{ value }} as {{ rankwh.identifier(name) }}
    {%- endfor %}
from ({{ source }}) as source
{%- endmacro %}


{# CASE branches for the first value of a row that is there but was not read. #}
{% macro unreadable(fields, kinds, output) -%}
{%- for field in fields -%}
{%- if field.type not in ['id', 'name', 'integer'] and field.name in kinds %}
{%- set raw = rankwh.identifier(field.name) %}
        when value_{{ loop.index }} is null and not {{ rankwh.is_missing(raw, kinds[field.name], field.type) }}
            then {{ rankwh.literal('unreadable_' ~ field.name) if output == 'problem' else 'left(' ~ rankwh.text(raw) ~ ', 200)' }}
{%- endif -%}
{%- endfor -%}
{%- endmacro %}


{% macro is_missing(value, kind, type) -%}
({{ value }} is null{% if kind == 'text' %} or {{ value }} in ({{ rankwh.missing_words(type) }}){% endif %})
{%- endmacro %}


{# Data frames turn integer ids into floats once one is missing; 7.0 there is the id 7. #}
{% macro as_text(value, kind, type) -%}
{%- set text = rankwh.text(value) -%}
{%- if kind == 'text' -%}
{{ rankwh.clean_text(text, type) }}
{%- elif kind == 'fraction' -%}
case
    when isnan({{ value }}) then null
    when {{ value }} = floor({{ value }}) then {{ rankwh.text('try_cast(' ~ value ~ ' as decimal(38, 0))') }}
    else {{ text }}
end
{%- else -%}
{{ text }}
{%- endif -%}
{%- endmacro %}


{# A whole number as a float is saved: 45.0, 45,0 or, if it is large, 1.2345678901234568e+17. #}
{% macro is_float_text(text) -%}
{{ rankwh.matches(rankwh.text(text), '-?[0-9]+[.,]0|-?[0-9]([.,][0-9]+[eE][+]?|[eE][+])[0-9]{2}') }}
{%- endmacro %}


{% macro matches(text, pattern) -%}
{{ 'regexp_like' if rankwh.is_spark() else 'regexp_matches' }}({{ text }}, {{ rankwh.literal('^(?:' ~ pattern ~ ')$') }})
{%- endmacro %}


{% macro as_number(value, kind, decimal='.') -%}
{%- set gap = "[ \u00a0\u202f']" -%}
{%- if kind != 'text' -%}
try_cast({{ value }} as double)
{%- elif decimal == ',' -%}
case when {{ rankwh.matches(value, '[-+]?([0-9]*|[1-9][0-9]{0,2}(([.]|' ~ gap ~ ')[0-9]{3})+)(,[0-9]+)?([eE][-+]?[0-9]+)?') }}
    then try_cast(replace({{ rankwh.without(value, '[.]|' ~ gap) }}, ',', '.') as double)
end
{%- else -%}
coalesce(
    try_cast({{ value }} as double),
    case when {{ rankwh.matches(value, '[-+]?[1-9][0-9]{0,2}((,|' ~ gap ~ ')[0-9]{3})+([.][0-9]+)?') }}
        then try_cast({{ rankwh.without(value, ',|' ~ gap) }} as double)
    end
)
{%- endif -%}
{%- endmacro %}


{# Text as a number inside a user's expression; true is 1. What cannot be read becomes NaN, which rejects the row;
   but a comparison would hide a NaN, so there it stops the run. An expression may read only some rows of a column,
   so the others cannot tell its `decimal` mark, and without that setting a comma that may be one stops the run too. #}
{% macro in_arithmetic(text, is_tested, decimal=none) -%}
(case when not {{ rankwh.is_missing(text, 'text', 'number') }} then coalesce(
    {%- if not decimal %}
    case when instr({{ text }}, ',') > 0 and {{ rankwh.as_number(text, 'text', ',') }} is not null
        then cast({{ 'raise_error' if rankwh.is_spark() else 'error' }}('{{ rankwh.doubtful_comma() }}') as double)
    end,
    {%- endif %}
    {{ rankwh.as_number(text, 'text', decimal or '.') }},
    cast({{ rankwh.as_flag(text, 'text') }} as integer),
    cast({{ text if is_tested else "'NaN'" }} as double)
) end)
{%- endmacro %}


{% macro doubtful_comma() -%}
an expression reads a number with a comma, which may mark decimals or thousands
{%- endmacro %}


{# What a number says about its column's decimal mark. #}
{% macro decimal_evidence(text) -%}
case
    when instr({{ text }}, ',') = 0 and instr({{ text }}, '.') = 0 then null
    when {{ rankwh.matches(text, '[-+]?[1-9][0-9]{0,2}[.][0-9]{3}') }} then 'point or group'
    when {{ rankwh.matches(text, '[-+]?[1-9][0-9]{0,2}([.][0-9]{3})+,[0-9]+') }} then 'grouped'
    when {{ rankwh.matches(text, '[-+]?[1-9][0-9]{0,2},[0-9]{3}') }} then 'either'
    when {{ rankwh.as_number(text, 'text', '.') }} is not null then '.'
    when {{ rankwh.as_number(text, 'text', ',') }} is not null then ','
end
{%- endmacro %}


{% macro as_whole(value, kind) -%}
{%- if kind == 'integer' -%}
try_cast({{ value }} as integer)
{%- else -%}
{%- set number = 'try_cast(' ~ value ~ ' as double)' -%}
case when {{ number }} = floor({{ number }}) then try_cast({{ number }} as integer) end
{%- endif -%}
{%- endmacro %}


{# A count, such as 2 clicks, is true. #}
{% macro as_flag(value, kind) -%}
{%- if kind == 'boolean' -%}
{{ value }}
{%- else -%}
{%- set number = 'try_cast(' ~ value ~ ' as double)' -%}
case
    {%- if kind == 'text' %}
    when lower({{ value }}) in ('0', 'false', 'f', 'no', 'n') then false
    when lower({{ value }}) in ('1', 'true', 't', 'yes', 'y') then true
    {%- endif %}
    when {{ number }} between 0 and 1e9 and {{ number }} = floor({{ number }}) then {{ number }} > 0
end
{%- endif -%}
{%- endmacro %}


{# As JSON if it is, since only that reads \u escapes; else as NumPy, Python and SQL print lists. #}
{% macro as_list(value, kind) -%}
{%- if kind != 'text' -%}
{{ value }}
{%- elif rankwh.is_spark() -%}
from_json({{ value }}, 'array<string>')
{%- else -%}
case
    when json_valid({{ value }}) and starts_with({{ value }}, '[') then from_json({{ value }}, '["text"]')
    when {{ rankwh.matches(value, "\\[\\s*(([0-9]+|'[^']*')\\s*)*\\]") }}
        then list_transform(regexp_extract_all({{ value }}, '[0-9]+|''[^'']*'''), lambda item: trim(item, ''''))
    when contains({{ value }}, ',') or not regexp_matches({{ value }}, '\S\s+\S') then try_cast({{ value }} as text[])
end
{%- endif -%}
{%- endmacro %}


{# Whether a list that is held as text has a value: 7 is not in [17]. Unless it `is_list`, it may be plain text.
   A list without brackets, such as 7|17, is split at the usual separators. #}
{% macro holds(text, value, is_list) -%}
{%- set in_list = 'array_contains(' ~ rankwh.as_list(text, 'text') ~ ', ' ~ rankwh.text(value) ~ ')' -%}
{%- if is_list -%}
coalesce(
    {{ in_list }},
    {{ text }} = {{ rankwh.text(value) }}
        or array_contains({{ 'split' if rankwh.is_spark() else 'regexp_split_to_array' }}({{ text }}, ' *[|;,] *| +'), {{ rankwh.text(value) }})
)
{%- else -%}
coalesce(case when left({{ text }}, 1) = '[' then {{ in_list }} end, contains({{ text }}, {{ value }}))
{%- endif -%}
{%- endmacro %}
