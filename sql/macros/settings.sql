{# What the daily models know of their settings. In dbt these are vars; the runner passes the same. #}

{% macro setting(name) %}
{% set defaults = {
    'timezone': 'UTC',
    'dimensions': [],
    'k': 10,
    'attribution_hours': 24,
    'lateness_hours': 24,
    'max_rejected': 0.001,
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


{# An input's relation. dbt builds every model, so one that is not configured stands in with no rows. #}
{% macro input(name) -%}
{%- if rankwh.has_input(name) -%}
{{ var(name) }}
{%- elif name == 'impressions' and execute -%}
{{ exceptions.raise_compiler_error("rankwh: set the var `impressions` to the model that holds your impressions.") }}
{%- else -%}
(select '' as item_id, '' as event_type, '' as query where false) as nothing
{%- endif -%}
{%- endmacro %}


{# An input's columns, each with its type. The runner names them; in dbt the database is asked.
   While dbt only parses, both kinds of event are assumed, so that it sees every ref(). #}
{% macro input_columns(input) %}
{% set columns = {} %}
{% if var(input ~ '_columns', none) is not none %}
    {% do columns.update({}.fromkeys(var(input ~ '_columns'))) %}
{% elif rankwh.has_input(input) and not execute %}
    {% do columns.update({'request_id': none, 'user_id': none}) %}
{% elif rankwh.has_input(input) %}
    {% for column in get_column_schema_from_query('select * from ' ~ var(input)) %}
        {#- These are the runner's own; in a user's table they mean something else. #}
        {% if column.name | lower not in ['file', 'line', 'problem', 'detail', 'day'] %}
            {% do columns.update({column.name | lower: column.dtype | lower}) %}
        {% endif %}
    {% endfor %}
{% endif %}
{{ return(columns) }}
{% endmacro %}


{% macro has_column(input, name) %}
{{ return(name in rankwh.input_columns(input)) }}
{% endmacro %}


{# An input's column, or null if the input lacks it. #}
{% macro optional(input, name) -%}
{{ name if rankwh.has_column(input, name) else 'null' }}
{%- endmacro %}


{# The outcomes that the impressions carry in their own rows. #}
{% macro row_outcomes() %}
{% set outcomes = ['click', 'favorite', 'cart', 'purchase', 'dwell', 'watch', 'revenue', 'grade'] %}
{{ return(outcomes | select('in', rankwh.input_columns('impressions')) | list) }}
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


{# A fingerprint of the settings that decide what a figure means. #}
{% macro rules() %}
{% set deciding = [rankwh.grade_scale() | dictsort, rankwh.setting('event_types') | dictsort, rankwh.has_input('judgments'),
                   rankwh.setting('timezone'), rankwh.setting('k'), rankwh.setting('attribution_hours'),
                   rankwh.setting('first_position')] %}
{{ return(var('rules', none) or local_md5(deciding | string)[:12]) }}
{% endmacro %}


{# A measure's numerator and denominator, as expressions over a row of recommendation_metrics. #}
{% macro fraction(measure) %}
{% if measure.logs_only %}
    {{ return(measure.sql) }}
{% endif %}
{% set column = rankwh.identifier(measure.column) %}
{{ return({'numerator': column, 'denominator': 'case when ' ~ column ~ ' is null then 0 else 1 end'}) }}
{% endmacro %}
