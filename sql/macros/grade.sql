{# Graded relevance from behaviour: the highest grade that applies.
   The arguments are SQL expressions: four conditions, and the seconds viewed (null if unknown).
   `grades` overrides any of the numbers in the `grades` setting. #}
{% macro grade(clicked='clicked', favorited='favorited', carted='carted', purchased='purchased',
               seconds='seconds', grades={}) -%}
{%- set scale = rankwh.grade_scale(grades) -%}
case
    when {{ rankwh.is_glance(favorited, carted, purchased, seconds, grades) }} then 0
    else greatest(
        case when {{ purchased }} then {{ scale.purchase }} else 0 end,
        case when {{ favorited }} then {{ scale.favorite }} else 0 end,
        case when {{ carted }} then {{ scale.cart }} else 0 end,
        case when ({{ seconds }}) > {{ scale.long_view_seconds }} then {{ scale.long_view }} else 0 end,
        case when ({{ clicked }}) or ({{ seconds }}) is not null then {{ scale.click }} else 0 end
    )
end
{%- endmacro %}


{# Left within seconds, with no stronger signal. A glance at a clicked item is a bounce. #}
{% macro is_glance(favorited='favorited', carted='carted', purchased='purchased',
                   seconds='seconds', grades={}) -%}
({{ seconds }}) < {{ rankwh.grade_scale(grades).bounce_seconds }} and not coalesce(({{ favorited }}) or ({{ carted }}) or ({{ purchased }}), false)
{%- endmacro %}


{# The team's own rule, as it was written, if it has one. #}
{% macro formula() %}
{{ return(rankwh.setting('grades').get('formula')) }}
{% endmacro %}


{% macro formula_reads(name) %}
{{ return(true if modules.re.search('(?i)(?<![\\w\'])' ~ name ~ '(?![\\w\'])', rankwh.formula() or '') else false) }}
{% endmacro %}


{# Those of request_facts that the formula reads: the surface and dimensions. An item's own column hides one of its name. #}
{% macro facts_in_formula() %}
{% set facts = {} %}
{% set hidden = rankwh.setting('attributes') | map('lower') | list + rankwh.item_columns() | reject('eq', 'query') | list %}
{% for name, column in rankwh.request_facts().items() if name != 'query' and column | lower not in hidden %}
    {% do facts.update({name: column} if rankwh.formula_reads(column) else {}) %}
{% endfor %}
{{ return(facts) }}
{% endmacro %}


{% macro grade_scale(overrides={}) %}
{% set scale = {'purchase': 3, 'favorite': 2, 'cart': 2, 'long_view': 2, 'click': 1,
                'long_view_seconds': 30, 'bounce_seconds': 5} %}
{% for name, value in rankwh.setting('grades').items() | list + overrides.items() | list if name != 'formula' %}
    {% if name not in scale or value is not number %}
        {{ exceptions.raise_compiler_error(
            "rankwh: cannot set the grade '" ~ name ~ "' to '" ~ value ~ "'. Give a number for any of: "
            ~ scale | join(', ') ~ '.') }}
    {% endif %}
    {% do scale.update({name: value}) %}
{% endfor %}
{{ return(scale) }}
{% endmacro %}
