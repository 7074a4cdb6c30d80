{# The share of the sessions in which any request has a relevant item. #}
{% macro session_success_rate() %}
{{ return({'numerator': 'successful_sessions', 'denominator': 'sessions'}) }}
{% endmacro %}


{% macro about_session_success_rate() %}
{{ return({
    'text': 'Sessions with a relevant item, over sessions.',
    'cutoff': false,
    'logs_only': true,
    'reads': ['sessions']
}) }}
{% endmacro %}
