{# The grade of a pair that has a row for each rater: their mean, as an aggregate. Where all agree, it is that very
   number, which a sum and a division could round to just under a measure's `rel`. #}
{% macro mean_grade() -%}
case
    when min(grade) = max(grade) then max(grade)
    else {{ rankwh.exact_sum('case when ' ~ rankwh.is_finite('grade') ~ ' then grade end') }} / count(*)
end
{%- endmacro %}


{# One row for each of the `keys`, from a row for each rater: the mean grade and weight, and the latest time. #}
{% macro over_raters(rated, keys, columns) -%}
{%- set values = {'grade': rankwh.mean_grade(), 'weight': 'avg(weight)'} -%}
select
    {{ keys | join(', ') }}
    {%- for name in columns %},
    {{ values.get(name, 'max(' ~ name ~ ')') | indent(4) }} as {{ name }}
    {%- endfor %}
from {{ rated }}
group by {{ keys | join(', ') }}
{%- endmacro %}
