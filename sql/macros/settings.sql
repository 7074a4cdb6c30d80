{# What the daily models know of their settings. In dbt these are vars; the runner passes the same. #}

{# A var that is meant for this package: one under `rankwh:`, or one of the command line. dbt's var() would also
   give a host project's own global `k` or `first_day`. #}
{% macro variable(name, default=none) %}
{% set of_the_package = var('rankwh', {}) or {} %}
{% if name in invocation_args_dict.get('vars', {}) %}
    {{ return(var(name)) }}
{% elif name in of_the_package %}
    {{ return(render(of_the_package[name]) if of_the_package[name] is string else of_the_package[name]) }}
{% endif %}
{{ return(default) }}
{% endmacro %}


{# The runner's settings take their defaults from here too. #}
{% macro default_settings() %}
{{ return({
    'timezone': 'UTC',
    'dimensions': [],
    'attributes': [],
    'k': 10,
    'attribution_hours': 24,
    'lateness_hours': 24,
    'max_rejected': 0.001,
    'first_position': 1,
    'anonymous_users': none,
    'event_types': {},
    'signals': {},
    'grades': {},
    'measures': none,
    'metrics': {},
    'currencies': {},
    'surfaces': none
}) }}
{% endmacro %}


{% macro setting(name) %}
{{ return(rankwh.variable(name, rankwh.default_settings()[name])) }}
{% endmacro %}


{# A team's formula or metric, for this engine. In dbt it is written for the warehouse; the runner translates it. #}
{% macro team_sql(text) -%}
({{ rankwh.variable('translations', {}).get(text, text) }})
{%- endmacro %}


{# The facts about a request that are carried from its impressions, each with its column in the input.
   Dimensions go by number until they are published, so that a team's name never meets one of ours. #}
{% macro request_facts() %}
{% set facts = {'surface': 'surface'} if rankwh.has_surfaces() else {} %}
{% for name in rankwh.setting('dimensions') %}
    {% do facts.update({'dimension_' ~ loop.index: name}) %}
{% endfor %}
{% do facts.update({'query': 'query'} if rankwh.has_input('judgments') or rankwh.has_column('impressions', 'query') else {}) %}
{{ return(facts) }}
{% endmacro %}


{# The ids, beside the user's, that a request keeps. #}
{% macro request_ids() %}
{% set ids = ['device_id'] if rankwh.has_column('impressions', 'device_id') else [] %}
{{ return(ids + (['session_id'] if rankwh.has_column('impressions', 'session_id') and rankwh.has_sessions() else [])) }}
{% endmacro %}


{# The settings that decide what a figure means. Days can be compared only under equal rules.
   Signals move no figure but their own until a formula reads them, so only then are they rules. #}
{% macro rules() %}
{% set grades, types = {}, {} %}
{% for name, value in rankwh.grade_scale().items() %}
    {% do grades.update({name: value | float}) %}
{% endfor %}
{% for theirs, ours in rankwh.setting('event_types').items() %}
    {% do types.update({theirs | lower: ours}) %}
{% endfor %}
{% set rules = {
    'timezone': rankwh.setting('timezone'),
    'k': rankwh.setting('k'),
    'attribution_hours': rankwh.setting('attribution_hours') | float,
    'grades': grades,
    'events': rankwh.has_input('events'),
    'events.types': types,
    'judgments': rankwh.has_input('judgments'),
    'first_position': rankwh.setting('first_position'),
    'impressions.columns': rankwh.variable('mapped_outcomes', {})
} %}
{% if rankwh.has_surfaces() %}
    {% do rules.update({'surfaces': true, 'surfaces.k': rankwh.of_surfaces('k')}) %}
{% endif %}
{% for code, rate in rankwh.setting('currencies').items() %}
    {% do rules.setdefault('currencies', {}).update({code | upper: rate | float}) %}
{% endfor %}
{% if rankwh.formula() %}
    {% do grades.update({'formula': rankwh.formula().split() | join(' ')}) %}
    {% do rules.update({'signals': rankwh.setting('signals')}) %}
{% endif %}
{{ return(rules) }}
{% endmacro %}


{# What the figures of a team's metric also depend on: its two expressions, and the kinds of the signals in them. #}
{% macro meaning_of_metric(metric, signals) %}
{% set words = modules.re.findall('\\w+|\\S', metric.numerator ~ ' / ' ~ metric.get('denominator', 1)) %}
{% set kinds = [] %}
{% for word in words | map('lower') if word in signals %}
    {% do kinds.append(signals[word]) %}
{% endfor %}
{{ return({'metric': words | join(' '), 'kinds': kinds}) }}
{% endmacro %}


{# The text whose digest is the fingerprint of the rules, or of those of a team's `metric`. #}
{% macro rules_as_text(metric=none) %}
{% set rules = rankwh.rules() %}
{% do rules.update(rankwh.meaning_of_metric(metric, rankwh.setting('signals')) if metric else {}) %}
{{ return(tojson(rules, sort_keys=true)) }}
{% endmacro %}


{% macro fingerprint_of_rules(metric=none) -%}
substr({{ rankwh.sha256(rankwh.literal(rankwh.rules_as_text(metric))) }}, 1, 12)
{%- endmacro %}
