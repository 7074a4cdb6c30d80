{# Sums by user and week. The later week begins on the day `first`. #}
{%- set amounts = {} %}
{%- for measure in measures %}
{%- set fraction = rankwh.fraction(measure) %}
{%- do amounts.update({'numerator_' ~ loop.index: fraction.numerator, 'denominator_' ~ loop.index: fraction.denominator}) %}
{%- endfor %}
{{ rankwh.user_sums('recommendation_metrics', users, {'is_b': "dt >= date '" ~ first ~ "'"}, amounts) }}
