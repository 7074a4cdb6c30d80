{# The share of requests from which an item went into a cart. #}
{% macro cart_rate() %}
{{ return({'numerator': 'case when carts > 0 then 1 when carts = 0 then 0 end', 'denominator': '1'}) }}
{% endmacro %}


{% macro about_cart_rate() %}
{{ return({'text': 'The share of requests with a carted item.', 'cutoff': false, 'logs_only': true}) }}
{% endmacro %}
