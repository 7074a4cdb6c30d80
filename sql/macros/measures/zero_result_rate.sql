{# The share of requests that showed nothing. #}
{% macro zero_result_rate() %}
{{ return({'numerator': 'case when shown = 0 then 1 else 0 end', 'denominator': '1'}) }}
{% endmacro %}


{% macro about_zero_result_rate() %}
{{ return({'text': 'The share of requests that showed nothing.', 'cutoff': false, 'logs_only': true, 'lower_is_better': true}) }}
{% endmacro %}
