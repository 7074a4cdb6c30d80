{# The daily metrics: the built-in measures that the settings choose, and the team's own. #}

{# NDCG at k, and at each surface's k, and whole-list AP are always among them. #}
{% macro daily_measures() %}
{% set k, own = rankwh.setting('k'), rankwh.setting('metrics') %}
{% set chosen = rankwh.setting('measures') or [
    'ndcg@5', 'ndcg@10', 'ndcg@20', 'dcg@10', 'ap', 'ap@10', 'weighted_ap', 'decayed_ap', 'precision@10', 'rr',
    'ctr', 'bounce_rate', 'conversion_rate', 'engaged_rate', 'zero_result_rate', 'revenue'
] %}
{% set always = ['ndcg@' ~ k, 'ap'] + (['judged@' ~ k] if rankwh.has_input('judgments') else []) %}
{% for own_k in rankwh.of_surfaces('k').values() %}
    {% do always.extend(['ndcg@' ~ own_k] + (['judged@' ~ own_k] if rankwh.has_input('judgments') else [])) %}
{% endfor %}
{% set measures = rankwh.parse_measures(chosen if chosen is string else chosen | reject('in', own) | list + always, has_behaviour=true) %}
{% for measure in measures if measure.column == 'ndcg' %}
    {# In recommendation_metrics, `ndcg` is the column at k. #}
    {% do measure.update({'column': 'ndcg_uncut'}) %}
{% endfor %}
{% for measure in measures if rankwh.has_input('judgments') and not (measure.logs_only or measure.is_of_behaviour) %}
    {% do measure.update({'is_judged': true}) %}
{% endfor %}
{% for name, metric in own.items() %}
    {% do measures.append(rankwh.team_metric(name, metric)) %}
{% endfor %}
{{ return(measures) }}
{% endmacro %}


{# The ranking measures, by where their grades are from: judgments or behaviour. #}
{% macro measures_by_grades() %}
{% set groups = {} %}
{% for measure in rankwh.daily_measures() | rejectattr('logs_only') %}
    {% do groups.setdefault('judgments' if measure.is_judged else 'behaviour', []).append(measure) %}
{% endfor %}
{{ return(groups) }}
{% endmacro %}


{# One entry of the `metrics` setting, in the shape of a parsed measure. #}
{% macro team_metric(name, metric) %}
{% if metric is not mapping or 'numerator' not in metric or metric.get('better', 'higher') not in ['higher', 'lower']
    or metric | reject('in', ['numerator', 'denominator', 'better']) | list %}
    {{ exceptions.raise_compiler_error(
        "rankwh: the metric '" ~ name ~ "' needs a numerator, and may have a denominator and better: higher or lower.") }}
{% endif %}
{% set numerator, denominator = metric.numerator | string, metric.get('denominator', 1) | string %}
{{ return({
    'name': name,
    'column': name,
    'family': 'team',
    'arguments': {},
    'text': 'The sum of ' ~ numerator ~ ', over ' ~ ('the requests' if denominator == '1' else 'the sum of ' ~ denominator) ~ '.',
    'logs_only': true,
    'is_of_behaviour': false,
    'is_judged': false,
    'lower_is_better': metric.get('better') == 'lower',
    'whole_list': false,
    'windows': [],
    'reads': [],
    'sql': {'numerator': rankwh.number(rankwh.team_sql(numerator)), 'denominator': rankwh.number(rankwh.team_sql(denominator))}
}) }}
{% endmacro %}


{# A metric's numerator and denominator, as expressions over a row of recommendation_metrics.
   A request for which either is unknown has a null numerator and a denominator of 0, so it adds to neither sum. #}
{% macro fraction(measure) %}
{% set parts = measure.sql if measure.logs_only else {'numerator': rankwh.identifier(measure.column), 'denominator': '1'} %}
{% set numerator = parts.numerator %}
{% if measure.family == 'team' %}
    {% set numerator = 'case when ' ~ parts.denominator ~ ' is not null then ' ~ numerator ~ ' end' %}
{% endif %}
{{ return({
    'numerator': numerator,
    'denominator': 'case when ' ~ numerator ~ ' is null then 0 else ' ~ parts.denominator ~ ' end'
}) }}
{% endmacro %}


{# The value, for one request, of a metric that is made from its counts. #}
{% macro request_ratio(measure) -%}
{{ rankwh.double(measure.sql.numerator) }}{{ ' / nullif(' ~ measure.sql.denominator ~ ', 0)' if measure.sql.denominator != '1' }}
{%- endmacro %}
