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


{# One value less another. What only rounding parts is a tie. #}
{% macro moved(later, earlier) -%}
case when abs({{ later }} - {{ earlier }}) > 1e-12 * {{ earlier }} then {{ later }} - {{ earlier }} else 0 end
{%- endmacro %}


{# A number between 0 and 1 that is as good as random, and is the same for a text in every run and release. #}
{% macro lot(text) -%}
((('0x' || left(md5({{ text }}), 12))::bigint + 0.5::double) / {{ 16 ** 12 }})
{%- endmacro %}


{# The mean of a value by `weight`, over the rows that have one. #}
{% macro weighted_mean(value) -%}
fsum(weight * ({{ value }})) / fsum(weight) filter ({{ value }} is not null)
{%- endmacro %}


{# The variance of that mean, which is `centre`. With equal weights it is the textbook s² / n. #}
{% macro variance_of_mean(value, centre) -%}
{%- set known = ' filter (' ~ value ~ ' is not null)' -%}
case when count({{ value }}) > 1 then
        fsum((weight * ({{ value }} - {{ centre }})) ** 2) / nullif(fsum(weight){{ known }} ** 2 - fsum(weight ** 2){{ known }}, 0)
    end
{%- endmacro %}


{# How many rows of equal weight would give as sure a mean (Kish). #}
{% macro effective_rows(value) -%}
fsum(weight) filter ({{ value }} is not null) ** 2 / fsum(weight ** 2) filter ({{ value }} is not null)
{%- endmacro %}


{# In figures.sql, a row for each measure: its column after the `prefix`, if the query `has_labels`. #}
{% macro values_by(has_labels, prefix, measures, is_difference) -%}
unnest([
    {%- for measure in measures %}
    {%- set column = rankwh.identifier(prefix ~ measure.column) %}
    case when {{ has_labels }} then {{ rankwh.moved('later.' ~ column, 'earlier.' ~ column) if is_difference else 'later.' ~ column }} end,
    {%- endfor %}
])
{%- endmacro %}
