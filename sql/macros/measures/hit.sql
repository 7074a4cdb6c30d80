{# Hit, or success: 1 if any relevant item is within the cutoff. #}
{% macro hit(k=none, rel=none) -%}
max(case when {{ rankwh.is_hit(k, rel) }} then 1 else 0 end)
{%- endmacro %}


{% macro about_hit() %}
{{ return({
    'text': 'Whether a relevant item was shown.',
    'options': {'rel': none},
    'aliases': ['success', 'hit_rate', 'hitrate']
}) }}
{% endmacro %}
