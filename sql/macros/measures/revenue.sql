{# Revenue per request. #}
{% macro revenue() %}
{{ return({'numerator': 'revenue', 'denominator': '1'}) }}
{% endmacro %}


{% macro about_revenue() %}
{{ return({'text': 'Revenue per request.', 'cutoff': false, 'logs_only': true}) }}
{% endmacro %}
