{# Reciprocal rank: 1 over the position of the first relevant item; 0 if none is within the cutoff. #}
{% macro rr(k=none, rel=none) -%}
{{ rankwh.ratio(1, 'min(case when ' ~ rankwh.is_hit(k, rel) ~ ' then position end)') }}
{%- endmacro %}


{% macro about_rr() %}
{{ return({
    'text': 'One over the position of the first relevant item; its mean is MRR.',
    'options': {'rel': none},
    'aliases': ['mrr', 'recip_rank']
}) }}
{% endmacro %}
