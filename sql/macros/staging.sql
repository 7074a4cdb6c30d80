{# Where a row came from, and the text that could not be read. Only the runner knows these. #}
{% macro origin(input) -%}
{{ rankwh.text(rankwh.optional(input, 'file')) }} as file,
    cast({{ rankwh.optional(input, 'line') }} as bigint) as line,
    {{ rankwh.text(rankwh.optional(input, 'detail')) }} as detail
{%- endmacro %}


{# CASE branches for seconds and money. Every engine sorts NaN above all numbers. #}
{% macro amount_problems(amount, name) -%}
when {{ amount }} < 0 then 'negative {{ name }}'
when {{ amount }} > 1e15 then 'NaN or infinite {{ name }}'
{%- endmacro %}


{# The value of a request's attribute that its rows agree on: an aggregate. #}
{% macro agreed(attribute) -%}
case when min({{ attribute }}) <> max({{ attribute }}) then '(mixed)' else min({{ attribute }}) end
{%- endmacro %}


{# Whether a row of `alias` belongs to a suspect one of the `requests`. Its positions then come from cleaned_slots. #}
{% macro is_suspect(alias, requests) -%}
exists (
    select 1 from {{ requests }} as suspects
    where suspects.is_suspect and suspects.request_id = {{ alias }}.request_id and suspects.dt = {{ alias }}.dt
)
{%- endmacro %}


{% macro is_signal(event_type) -%}
{{ event_type }} in ('click', 'dwell', 'watch', 'favorite', 'cart', 'purchase')
{%- endmacro %}


{# A row that can be used. The runner has counted the others, and spares the test if there are none. #}
{% macro is_sound(input) -%}
{{ 'true' if var(input ~ '_are_clean', false) else 'problem is null' }}
{%- endmacro %}


{% macro is_usable_event() -%}
{{ rankwh.is_sound('events') }} and {{ rankwh.is_signal('event_type') }}
{%- endmacro %}


{# An event that can decide where one without a request id goes, whichever request it credits itself. #}
{% macro may_steer() -%}
{{ "request_id is null or event_type = 'click'" if rankwh.has_events_by('user_id') else 'false' }}
{%- endmacro %}


{# Whether any event is matched by this id: request_id or, for events without one, user_id. #}
{% macro has_events_by(id) %}
{{ return(rankwh.has_column('events', id) and var('events_by_' ~ id, true)) }}
{% endmacro %}


{# The runner has worked out each row's day already, once, as that is slow outside UTC. #}
{% macro row_day(input) -%}
{{ 'day' if rankwh.has_column(input, 'day') else rankwh.local_day(rankwh.utc_column(input, 'ts')) }}
{%- endmacro %}


{# An input's time column in UTC. The runner's are so already; a dbt user's have a type. #}
{% macro utc_column(input, name) -%}
{%- set columns = rankwh.input_columns(input) -%}
{%- if columns.get(name) -%}
{{ rankwh.in_utc(name, 'instant' if 'with time zone' in columns[name] or columns[name].endswith('tz') else 'local time') }}
{%- else -%}
{{ name if name in columns else 'cast(null as timestamp)' }}
{%- endif -%}
{%- endmacro %}


{# Attribution carries users unless the runner has seen that every event names its request. #}
{% macro needs_users() %}
{{ return(var('events_by_user_id', true)) }}
{% endmacro %}
