{# The share of the items returned within the cutoff that have a judgment, of any grade. #}
{% macro judged(k=none) -%}
{%- set is_returned = rankwh.is_within(k) -%}
{{ rankwh.ratio(rankwh.count_if('grade is not null and ' ~ is_returned), rankwh.count_if(is_returned)) }}
{%- endmacro %}


{% macro about_judged() %}
{{ return({'text': 'The share of the shown items that have a judgment.', 'whole_list': 'always'}) }}
{% endmacro %}
