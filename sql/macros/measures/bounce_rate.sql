{# Bounces over the clicks whose viewing time is known: no other click could be one. #}
{% macro bounce_rate() %}
{{ return({'numerator': 'bounces', 'denominator': 'timed_clicks'}) }}
{% endmacro %}


{% macro about_bounce_rate() %}
{{ return({'text': 'Bounces over clicks with a known viewing time.', 'cutoff': false, 'logs_only': true, 'lower_is_better': true}) }}
{% endmacro %}
