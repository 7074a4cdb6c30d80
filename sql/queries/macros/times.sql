{# A time as UTC without a zone. One that has no offset is in the configured zone.
   `spelling` is the input's timestamp_format, in the engine's notation, or else its day order. #}
{% macro as_time(value, kind, spelling) -%}
{%- set orders = ['day first', 'month first', 'none'] -%}
{%- if kind in ['local time', 'instant'] -%}
{{ rankwh.in_utc(value, kind) }}
{%- elif kind == 'integer' and spelling and spelling not in orders -%}
{{ rankwh.in_formats(rankwh.text(value), [spelling]) }}
{%- elif kind in ['integer', 'fraction'] -%}
{{ rankwh.from_epoch(value) }}
{%- elif kind != 'text' -%}
cast(null as timestamp)
{%- elif spelling not in orders -%}
{{ rankwh.in_formats(value, [spelling]) }}
{%- else -%}
{{ rankwh.standard_time(value, rankwh.in_formats(value, rankwh.java_formats(spelling) if rankwh.is_spark() else rankwh.time_formats(spelling))) }}
{%- endif -%}
{%- endmacro %}


{# Text in ISO 8601, or a count since 1970. Such a time does not depend on the rest of its column. #}
{% macro standard_time(text, otherwise='null') -%}
{%- set iso = '[12][0-9]{3}-[0-9]{2}-[0-9]{2}' -%}
case
    when {{ rankwh.matches(text, iso ~ '([ T][0-9:.]+)?') }}
        then {{ rankwh.in_utc('try_cast(' ~ text ~ ' as timestamp)', 'local time') }}
    when {{ rankwh.matches(text, iso ~ '[ T][0-9:.]+(Z| UTC|[-+][0-9:]+)') }}
        then {{ rankwh.in_utc('try_cast(' ~ text ~ ' as ' ~ ('timestamp' if rankwh.is_spark() else 'timestamptz') ~ ')', 'instant') }}
    else coalesce({{ rankwh.from_epoch('try_cast(' ~ text ~ ' as decimal(28, 6))') }}, {{ otherwise }})
end
{%- endmacro %}


{# A time in UTC as a clock in the configured zone shows it, to the second. A formula's dates are meant so. #}
{% macro on_the_clock(ts) -%}
{%- set zone = rankwh.literal(rankwh.setting('timezone')) -%}
date_trunc('second', {% if rankwh.is_spark() -%}
from_utc_timestamp({{ ts }}, {{ zone }})
{%- else -%}
timezone({{ zone }}, make_timestamptz(epoch_us({{ ts }})))
{%- endif %})
{%- endmacro %}


{# The size tells seconds, milliseconds, microseconds and nanoseconds apart, from 1980 to 2128.
   202307151000 is none of them. #}
{% macro from_epoch(number) -%}
{{ 'timestamp_micros' if rankwh.is_spark() else 'make_timestamp' }}(cast(case
    when {{ number }} between 300000000 and 5000000000 then cast({{ number }} as decimal(24, 6)) * 1000000
    when {{ number }} between 300000000000 and 5000000000000 then cast({{ number }} as decimal(24, 6)) * 1000
    when {{ number }} between 300000000000000 and 5000000000000000 then cast({{ number }} as bigint)
    when {{ number }} between 300000000000000000 and 5000000000000000000 then {{ rankwh.quotient('cast(' ~ number ~ ' as bigint)', 1000) }}
end as bigint))
{%- endmacro %}


{# %Y would take the 23 of 15/07/23 for the year 23, so early years are left unread. #}
{% macro in_formats(text, formats) -%}
{%- if rankwh.is_spark() -%}
coalesce(
    {%- for format in formats %}
    {{ rankwh.in_utc('try_to_timestamp(' ~ text ~ ', ' ~ rankwh.literal(format) ~ ')', 'instant' if 'X' in format or 'Z' in format else 'local time') }},
    {%- endfor %}
    null
)
{%- else -%}
{#- In one list of formats, DuckDB carries a row's offset over to the next rows that have none. -#}
{%- set zoned = [] -%}
{%- for format in formats if '%z' in format | lower %}{% do zoned.append(format) %}{% endfor -%}
{%- set as_offset = text if formats | length == 1 else 'regexp_replace(' ~ text ~ ", ' ?(Z|UTC|GMT)$', '+00:00')" -%}
nullif(greatest(
    {%- for kind, input, group in [('local time', text, formats | reject('in', zoned) | list), ('instant', as_offset, zoned)] if group %}
    {{ rankwh.in_utc('try_strptime(' ~ input ~ ', [' ~ rankwh.literals(group) ~ '])', kind) }},
    {%- endfor %}
    timestamp '1000-01-01'
), timestamp '1000-01-01')
{%- endif -%}
{%- endmacro %}


{# Spark tries its patterns one by one, so it gets only the commonest. #}
{% macro java_formats(day_order) %}
{% set dates = {'day first': ['d/M/yyyy', 'd.M.yyyy'], 'month first': ['M/d/yyyy'], 'none': []}[day_order] + ['yyyy/M/d'] %}
{{ return((dates | join('[ H:mm[:ss]]\n') ~ '[ H:mm[:ss]]').split('\n')) }}
{% endmacro %}


{% macro literals(texts) -%}
{% for text in texts %}{{ rankwh.literal(text) }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}


{# The spellings, beyond ISO 8601, that can mean only one thing once the day order is known. #}
{% macro time_formats(day_order) %}
{% set dates = {
    'day first': ['%d/%m/%Y', '%d.%m.%Y', '%d-%m-%Y'],
    'month first': ['%m/%d/%Y', '%m.%d.%Y', '%m-%d-%Y'],
    'none': []
}[day_order] + ['%Y/%m/%d', '%Y-%m-%d', '%Y.%m.%d', '%Y年%m月%d日', '%d %b %Y', '%d %B %Y', '%d-%b-%Y',
                '%b %d, %Y', '%B %d, %Y', '%b %d %Y', '%a, %d %b %Y'] %}
{% set formats = ['%Y%m%d', '%Y%m%d%H%M', '%Y%m%d%H%M%S', '%Y%m%dT%H%M%S', '%Y%m%dT%H%M%S%z', '%d/%b/%Y:%H:%M:%S %z',
                  '%Y-%m-%d %H:%M:%S,%f', '%Y-%m-%dT%H:%M:%S,%f', '%Y-%m-%dT%H:%M:%S,%f%z'] %}
{% for clock in [' %H:%M:%S', ' %H:%M', '', ' %H:%M:%S.%f', 'T%H:%M:%S', ', %H:%M:%S', ' %I:%M:%S %p', ' %I:%M %p',
                 ', %I:%M:%S %p', ' %H:%M:%S%z', ' %H:%M:%S %z', ' %H:%M:%S.%f %z'] %}
    {% do formats.extend((dates | join(clock ~ '\n') ~ clock).split('\n')) %}
{% endfor %}
{{ return(formats) }}
{% endmacro %}


{# What a date such as 15/07/2023 says about its column's order of day and month.
   Its separators sort before the digits, which rules out most other times at once. #}
{% macro day_order_evidence(text) -%}
{%- set pattern = '^([0-9]{1,2})[-/.]([0-9]{1,2})[-/.][0-9]{4}' -%}
{%- set first = 'try_cast(regexp_extract(' ~ text ~ ", '" ~ pattern ~ "', 1) as integer)" -%}
{%- set second = 'try_cast(regexp_extract(' ~ text ~ ", '" ~ pattern ~ "', 2) as integer)" -%}
case
    when substr({{ text }}, 2, 1) >= '0' and substr({{ text }}, 3, 1) >= '0' then null
    when {{ first }} between 13 and 31 and {{ second }} <= 12 then 'day first'
    when {{ second }} between 13 and 31 and {{ first }} <= 12 then 'month first'
    when {{ first }} = {{ second }} then 'same'
    when {{ first }} <= 12 and {{ second }} <= 12 then 'either'
end
{%- endmacro %}
