{# A team's dimensions, attributes, signals and metrics become columns, so their names must be free. #}

{# The columns that the runner's reader adds to an input. #}
{% macro reader_columns() %}
{{ return(['file', 'line', 'problem', 'detail', 'day']) }}
{% endmacro %}


{# The columns that an item has on its way to a grade. #}
{% macro item_columns() %}
{{ return(['seconds', 'last_event_at', 'bounced', 'ready_grade', 'default_grade', 'behaviour_grade', 'query', 'published_at',
    'request_key', 'request_ts', 'item_key', 'clicked', 'favorited', 'carted', 'purchased']) }}
{% endmacro %}


{% macro check_names() %}
{% set signals = rankwh.signals() | selectattr('is_built_in') | selectattr('item_column') | list %}
{% set of_inputs = ['dt', 'request_id', 'item_id', 'position', 'ts', 'items', 'user_id', 'device_id', 'borrowed_ts']
    + rankwh.served_by() + (['session_id'] if rankwh.has_sessions() else [])
    + rankwh.outcomes() | selectattr('is_built_in') | map(attribute='name') | list + rankwh.reader_columns() %}
{% set of_requests = ['shown', 'timed_clicks', 'bounces', 'relevant', 'seconds', 'ndcg']
    + (rankwh.session_counts() if rankwh.has_sessions() else [])
    + signals | map(attribute='request_column') | list
    + rankwh.daily_measures() | rejectattr('family', 'eq', 'team') | map(attribute='column') | list %}
{% set of_items = rankwh.item_columns() %}
{% set of_verdicts = ['requests_per_user', 'clicks_per_user', 'purchases_per_user', 'revenue_per_user',
    'capped_revenue_per_user', 'total_revenue_per_user', 'total_purchases_per_user', 'retention'] %}
{% set dimensions = rankwh.setting('dimensions') | map('lower') | list %}
{% set team_signals = rankwh.setting('signals') | list %}

{{ rankwh.refuse_taken('a dimension', rankwh.setting('dimensions'), of_inputs + of_requests) }}
{{ rankwh.refuse_taken('a signal', team_signals, of_inputs + of_requests + of_items + dimensions) }}
{{ rankwh.refuse_taken('an attribute', rankwh.setting('attributes'), of_inputs + of_items + team_signals) }}
{{ rankwh.refuse_taken('a metric', rankwh.setting('metrics'), of_inputs + of_requests + dimensions + team_signals
    + ['query', 'requests'] + of_verdicts + rankwh.measure_names()) }}
{% for name in team_signals + rankwh.setting('metrics') | list if not modules.re.match('[a-z][a-z0-9_]{0,59}$', name) %}
    {{ exceptions.raise_compiler_error(
        "rankwh: '" ~ name ~ "' cannot name a signal or a metric. Use lower-case letters, digits and _, such as share_rate.") }}
{% endfor %}
{{ return('') }}
{% endmacro %}


{% macro refuse_taken(kind, names, taken) %}
{% for name in names if name | lower in taken or (name | lower).startswith('rankwh_') %}
    {{ exceptions.raise_compiler_error(
        "rankwh: '" ~ name ~ "' cannot be " ~ kind ~ ': rankwh already has a column or a measure of that name. '
        ~ ('Every table is already split by ' ~ name | lower ~ ', so take it off the list.' if name | lower in rankwh.served_by() else 'Choose another, such as my_' ~ name ~ '.')
        ~ ('' if kind == 'a metric' or name | lower in rankwh.served_by() else ' Map it to your column: my_' ~ name ~ ' = "' ~ name ~ '".')) }}
{% endfor %}
{% endmacro %}
