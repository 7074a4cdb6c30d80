{# The mean length of a session. More is better on a feed, and may be worse in search. #}
{% macro requests_per_session() %}
{{ return({'numerator': 'session_requests', 'denominator': 'sessions'}) }}
{% endmacro %}


{% macro about_requests_per_session() %}
{{ return({
    'text': 'Requests over sessions.',
    'cutoff': false,
    'logs_only': true,
    'reads': ['sessions']
}) }}
{% endmacro %}
