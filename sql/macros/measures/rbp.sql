{# Rank-biased precision (Moffat and Zobel, 2008). A reader goes on to the next item with the chance p,
   so a relevant item earns (1 - p) × p^(position - 1). The floor is there because PostgreSQL refuses to underflow. #}
{% macro rbp(k=none, rel=none, p=0.8) -%}
{%- if p >= 1 -%}
{{ rankwh.refuse_measure('rbp(p=' ~ p ~ ')', 'p is the chance of reading on, so it is below 1, as in rbp(p=0.8).') }}
{%- endif -%}
{%- set is_reached = 'exp(greatest((position - 1) * ln(' ~ rankwh.double(p) ~ '), -500))' -%}
(1 - {{ rankwh.double(p) }}) * {{ rankwh.sum_if(rankwh.is_hit(k, rel), is_reached) }}
{%- endmacro %}


{% macro about_rbp() %}
{{ return({
    'text': 'The share of relevant items among those that a reader of fixed patience sees.',
    'options': {'rel': none, 'p': 0.8}
}) }}
{% endmacro %}
