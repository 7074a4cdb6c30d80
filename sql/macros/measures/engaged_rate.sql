{# The share of requests with an item that behaviour grades as relevant. The others score 0. #}
{% macro engaged_rate() %}
{{ return({'numerator': 'case when relevant > 0 then 1 when relevant = 0 then 0 end', 'denominator': '1'}) }}
{% endmacro %}


{% macro about_engaged_rate() %}
{{ return({'text': 'The share of requests with a relevant item.', 'cutoff': false, 'logs_only': true}) }}
{% endmacro %}
