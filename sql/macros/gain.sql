{# What an item of this grade is worth: the grade, or 2^grade - 1 with kind='exp'.
   Unjudged and negative grades are worth 0. #}
{% macro gain(grade='grade', kind='linear') -%}
{%- if kind not in ['linear', 'exp'] -%}
{{ exceptions.raise_compiler_error("rankwh.gain: kind is 'linear' or 'exp', not '" ~ kind ~ "'.") }}
{%- endif -%}
{%- set worth = grade if kind == 'linear' else 'power(2, ' ~ rankwh.double(grade) ~ ') - 1' -%}
case when {{ grade }} > 0 then {{ worth }} else 0 end
{%- endmacro %}


{# The share of its gain that an item keeps at a position: 1 / log2(position + 1). #}
{% macro discount(position='position') -%}
(ln({{ rankwh.double(2) }}) / ln({{ rankwh.double(position) }} + 1))
{%- endmacro %}


{# An item's position in the best order of its list. Items of equal grade are interchangeable, so no
   figure depends on `then_by`; it makes the order of a list that is shown to people a stable one. #}
{% macro ideal_position(list='query_id', grade='grade', then_by=none) -%}
row_number() over (partition by {{ list }} order by {{ grade }} desc nulls last{{ ', ' ~ then_by if then_by }})
{%- endmacro %}


{% macro is_relevant(rel=none) -%}
{{ 'grade > 0' if rel is none else 'grade >= ' ~ rel }}
{%- endmacro %}


{% macro is_within(k=none, at='position') -%}
{{ at }} {{ 'is not null' if k is none else '<= ' ~ k }}
{%- endmacro %}


{# A relevant item that was shown within the cutoff. #}
{% macro is_hit(k=none, rel=none) -%}
{{ rankwh.is_relevant(rel) }} and {{ rankwh.is_within(k) }}
{%- endmacro %}
