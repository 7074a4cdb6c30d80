{# Click-through rate: clicked items, bounces too, over filled positions. #}
{% macro ctr() %}
{{ return({'numerator': 'clicks', 'denominator': 'shown'}) }}
{% endmacro %}


{% macro about_ctr() %}
{{ return({'text': 'Clicked items over items shown.', 'cutoff': false, 'logs_only': true}) }}
{% endmacro %}
