{# Expected reciprocal rank (Chapelle and others, 2009). A reader goes down the list, and an item satisfies
   them with the chance (2^grade - 1) / 2^max_grade. ERR is the mean of 1 / the position where that happens. #}
{% macro err(k=none, max_grade=none) -%}
{%- if max_grade and max_grade > 30 -%}
{{ rankwh.refuse_measure('err(max_grade=' ~ max_grade ~ ')', 'max_grade is at most 30. Scale the grades down.') }}
{%- endif -%}
{%- set stops_here = rankwh.variant('unsatisfied', max_grade=max_grade) ~ ' * ' ~ rankwh.satisfies(max_grade) -%}
{{ rankwh.sum_if(rankwh.is_hit(k), stops_here ~ ' / position') }}
{%- endmacro %}


{# The chance that an item satisfies the reader. A grade above max_grade counts as max_grade. #}
{% macro satisfies(max_grade=none) -%}
{%- set top = max_grade or rankwh.about_err().options.max_grade -%}
(case when grade > 0 then (power(2, {{ rankwh.double('least(grade, ' ~ top ~ ')') }}) - 1) / {{ 2 ** top }} else 0 end)
{%- endmacro %}


{# The chance that no earlier item did: a product, as a sum of logarithms. PostgreSQL refuses to underflow. #}
{% macro unsatisfied(list, max_grade=none) -%}
{%- set logarithm = 'ln(1 - ' ~ rankwh.satisfies(max_grade) ~ ')' -%}
exp(greatest(sum({{ logarithm }}){{ rankwh.running(list, 'position') }} - {{ logarithm }}, -500))
{%- endmacro %}


{% macro about_err() %}
{{ return({
    'text': 'The expected reciprocal of the position at which a reader is satisfied.',
    'options': {'max_grade': 4},
    'windows': ['unsatisfied']
}) }}
{% endmacro %}
