{# Whether a row of shown_items or request_items is of the item `value` or, with an `attribute`, has that value of it. #}
{% macro is_of_item(attribute, value) -%}
{%- if attribute -%}
coalesce({{ rankwh.text(rankwh.identifier(attribute)) }}, '(none)') = {{ rankwh.literal(value) }}
{%- else -%}
item_id = {{ rankwh.literal(value) }}
{%- endif -%}
{%- endmacro %}
