{# Refuses the mistakes in dbt's vars that would otherwise give wrong figures. The runner validates its own settings. #}
{% macro check_vars() %}
{% set defaults = rankwh.default_settings() %}
{% set known = ['impressions', 'events', 'items', 'judgments'] + defaults | list
    + ['shuffled', 'forced_days', 'first_day', 'last_day', 'last_final_day', 'partition_date', 'dialect'] %}
{% for name in (var('rankwh', {}) or {}) if name not in known %}
    {{ exceptions.raise_compiler_error(
        "rankwh: there is no var '" ~ name ~ "'. The vars under `rankwh:` are " ~ known | join(', ') ~ '.') }}
{% endfor %}

{% for name in ['dimensions', 'attributes', 'anonymous_users', 'forced_days'] %}
    {% set value = rankwh.variable(name) %}
    {% do rankwh.require_var(name, value is none or (value is iterable and value is not string and value is not mapping), 'a list, in [brackets]') %}
{% endfor %}
{% for name in ['event_types', 'signals', 'grades', 'metrics', 'currencies'] %}
    {% do rankwh.require_var(name, rankwh.setting(name) is mapping, 'a mapping, such as {name: value}') %}
{% endfor %}
{% for rate in rankwh.setting('currencies').values() %}
    {% do rankwh.require_var('currencies', rate is number and rate > 0, 'each code a number above 0') %}
{% endfor %}
{% do rankwh.require_var('surfaces', not rankwh.has_surfaces() or rankwh.setting('surfaces') is mapping, 'a mapping, such as {search: {}}') %}
{% for own in (rankwh.setting('surfaces') or {}).values() if own is not none %}
    {% set is_known = own is mapping and not own | reject('in', ['k', 'shuffled']) | list %}
    {% do rankwh.require_var('surfaces', is_known and modules.re.match('[1-9][0-9]*$', own.get('k', 1) | string),
        'each surface no more than k, a whole number from 1, and shuffled') %}
{% endfor %}
{% set k, window, lateness = rankwh.setting('k'), rankwh.setting('attribution_hours'), rankwh.setting('lateness_hours') %}
{% set share = rankwh.setting('max_rejected') | string %}
{% do rankwh.require_var('k', modules.re.match('[1-9][0-9]*$', k | string), 'a whole number from 1') %}
{% do rankwh.require_var('attribution_hours', window is number and window > 0, 'a number above 0') %}
{% do rankwh.require_var('lateness_hours', lateness is number and lateness >= 0, 'a number from 0') %}
{% do rankwh.require_var('max_rejected', modules.re.match('[0-9.]+(e-[0-9]+)?$', share) and share | float <= 1, 'a share from 0 to 1') %}
{% do rankwh.require_var('first_position', rankwh.setting('first_position') in [0, 1], '0 or 1') %}
{% do rankwh.require_var('partition_date', modules.re.match('[A-Za-z_][A-Za-z0-9_]*$', rankwh.variable('partition_date', 'dt') | string), "a column's name") %}
{% set first, last = rankwh.variable('first_day'), rankwh.variable('last_day') %}
{% for name, day in {'first_day': first, 'last_day': last}.items() if day %}
    {% do rankwh.require_var(name, modules.re.match('[0-9]{4}-[0-9]{2}-[0-9]{2}$', day | string), 'a date, such as 2023-07-15') %}
{% endfor %}
{% do rankwh.require_var('last_day', not (first and last) or first | string <= last | string, 'a day that is not before first_day') %}

{% set signals = rankwh.signals() | map(attribute='name') | list %}
{% for theirs, ours in rankwh.setting('event_types').items() if ours not in signals %}
    {{ exceptions.raise_compiler_error(
        "rankwh: event_types maps '" ~ theirs ~ "' to '" ~ ours ~ "', which is no signal. Map your name to one of "
        ~ signals | join(', ') ~ ', or add the signal under `signals`.') }}
{% endfor %}
{{ return('') }}
{% endmacro %}


{% macro require_var(name, is_right, wanted) %}
{% if not is_right %}
    {{ exceptions.raise_compiler_error('rankwh: the var ' ~ name ~ " is '" ~ rankwh.variable(name) ~ "'. Give " ~ wanted ~ '.') }}
{% endif %}
{% endmacro %}
