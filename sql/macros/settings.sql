{# What the daily models know of their settings. In dbt these are vars; the runner passes the same. #}

{% macro setting(name) %}
{% set defaults = {
    'timezone': 'UTC',
    'dimensions': [],
    'k': 10,
    'attribution_hours': 24,
    'first_position': 1,
    'event_types': {},
    'grades': {},
    'measures': none
} %}
{{ return(var(name, defaults[name])) }}
{% endmacro %}


{# Whether an optional input is configured: events, items or judgments. #}
{% macro has_input(input) %}
{{ return(true if var(input, none) else false) }}
{% endmacro %}


{% macro has_column(input, name) %}
{{ return(rankwh.has_input(input) and name in var(input ~ '_columns')) }}
{% endmacro %}


{# An input's column, or null if the input lacks it. #}
{% macro optional(input, name) -%}
{{ name if rankwh.has_column(input, name) else 'null' }}
{%- endmacro %}


{# The outcomes that the impressions carry in their own rows. #}
{% macro row_outcomes() %}
{% set found = [] %}
{% for name in ['click', 'favorite', 'cart', 'purchase', 'dwell', 'watch', 'revenue', 'grade'] %}
    {% do found.extend([name] if rankwh.has_column('impressions', name) else []) %}
{% endfor %}
{{ return(found) }}
{% endmacro %}


{# The request attributes that are carried from the impressions: the dimensions, by their number so
   that a user's name never meets one of ours, and the query if there are judgments. #}
{% macro attributes() %}
{% set sources = {} %}
{% for name in rankwh.setting('dimensions') %}
    {% do sources.update({'dimension_' ~ loop.index: name}) %}
{% endfor %}
{% do sources.update({'query': 'query'} if rankwh.has_input('judgments') else {}) %}
{{ return(sources) }}
{% endmacro %}


{# The measures of the daily tables. NDCG at k and whole-list AP are always among them. #}
{% macro daily_measures() %}
{% set k = rankwh.setting('k') %}
{% set chosen = rankwh.setting('measures') or [
    'ndcg@5', 'ndcg@10', 'ndcg@20', 'dcg@10', 'ap', 'ap@10', 'weighted_ap', 'decayed_ap', 'precision@10', 'rr',
    'ctr', 'bounce_rate', 'conversion_rate', 'engaged_rate', 'revenue'
] %}
{% set always = ['ndcg@' ~ k, 'ap'] + (['judged@' ~ k] if rankwh.has_input('judgments') else []) %}
{% set measures = rankwh.parse_measures(chosen if chosen is string else chosen | list + always) %}
{% for measure in measures if measure.column == 'ndcg' %}
    {# In recommendation_metrics, `ndcg` is the column at k. #}
    {% do measure.update({'column': 'ndcg_uncut'}) %}
{% endfor %}
{{ return(measures) }}
{% endmacro %}


{# A measure's numerator and denominator, as expressions over a row of recommendation_metrics. #}
{% macro fraction(measure) %}
{% if measure.logs_only %}
    {{ return(measure.sql) }}
{% endif %}
{% set column = rankwh.identifier(measure.column) %}
{{ return({'numerator': column, 'denominator': 'case when ' ~ column ~ ' is null then 0 else 1 end'}) }}
{% endmacro %}
