{# The share of the searches that find nothing relevant, and that the session's next request follows with another query. #}
{% macro reformulation_rate() %}
{{ return({'numerator': 'reformulations', 'denominator': 'searches'}) }}
{% endmacro %}


{% macro about_reformulation_rate() %}
{{ return({
    'text': 'Searches with nothing relevant that another query follows, over searches.',
    'cutoff': false,
    'logs_only': true,
    'reads': ['sessions'],
    'lower_is_better': true
}) }}
{% endmacro %}
