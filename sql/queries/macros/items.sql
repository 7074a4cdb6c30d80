{# Whether a row of shown_items or request_items is of the item `value` or, with an `attribute`, has that value of it. #}
{% macro is_of_item(attribute, value) -%}
{%- if attribute -%}
coalesce({{ rankwh.text(rankwh.identifier(attribute)) }}, '(none)') = {{ rankwh.literal(value) }}
{%- else -%}
item_id = {{ rankwh.literal(value) }}
{%- endif -%}
{%- endmacro %}


{# Whether a text holds what a user searched for, in any letter case. Capitals come first, as some letters have two
   small forms, and the capital of ß is SS. #}
{% macro matches_search(text, search) -%}
{%- set folded = "replace(lower(upper(nfc_normalize({}))), 'ß', 'ss')" -%}
contains({{ folded.format(text) }}, {{ folded.format(rankwh.literal(search)) }})
{%- endmacro %}
