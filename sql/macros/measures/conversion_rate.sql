{# The share of requests that led to a purchase. #}
{% macro conversion_rate() %}
{{ return({'numerator': 'case when purchases > 0 then 1 when purchases = 0 then 0 end', 'denominator': '1'}) }}
{% endmacro %}


{% macro about_conversion_rate() %}
{{ return({'text': 'The share of requests with a purchase.', 'cutoff': false, 'logs_only': true}) }}
{% endmacro %}
