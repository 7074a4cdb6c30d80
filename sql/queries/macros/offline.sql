{# Whether a number cannot play its part. An infinite score still has a place in the order. #}
{% macro is_unusable(name) -%}
{%- if name == 'score' -%}
isnan({{ name }})
{%- elif name == 'position' -%}
{{ name }} < 0 or {{ name }} > 2000000000
{%- else -%}
not isfinite({{ name }})
{%- endif -%}
{%- endmacro %}


{# Whether two rows of a group may have the same number. It clears most groups of up to 62 for far less
   than grouping by the number would cost. A shift to the right needs no test for overflow;
   by 63 it leaves no bit, which only makes the group look crowded. #}
{% macro is_crowded(number) -%}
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


{# A cell's list, with each element as JSON. It is null if the cell holds something else. #}
{% macro cell_objects(name, kind) -%}
{%- set cell = rankwh.identifier(name) -%}
{%- set json = cell if kind == 'text' else 'to_json(' ~ cell ~ ')' -%}
try(from_json(coalesce({{ json }}, '[]'), '["json"]'))
{%- endmacro %}
