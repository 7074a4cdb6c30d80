{# Which rows of the logs a dbt command reads. A warehouse skips partitions only for a test of a raw column against
   constants, so days are text here, as in '2023-07-15', and Jinja does their arithmetic. #}

{% macro day_after(day, days) %}
{% set start = modules.datetime.datetime.strptime((day | string)[:10], '%Y-%m-%d') %}
{{ return((start + modules.datetime.timedelta(days=days)).strftime('%Y-%m-%d')) }}
{% endmacro %}


{# The WHERE of a staging model: the days being built, and all that any model reads around them. #}
{% macro where_needed(input) -%}
{%- set first = rankwh.first_day_in_dbt() if invocation_id is defined -%}
{%- if invocation_id is defined and execute -%}
{%- set reach = rankwh.reach() -%}
{%- set last = rankwh.variable('last_day') or rankwh.day_after(run_started_at.strftime('%Y-%m-%d'), 1) -%}
{#- The check `window` looks a week ahead, for events that resume. -#}
{%- set after = reach.after + (7 if input == 'events' else 0) -%}
where {{ rankwh.may_be_of_days(input, rankwh.day_after(first, -reach.before), rankwh.day_after(last, after)) }}
{%- endif -%}
{%- endmacro %}


{# A select of the day of each row that a log has from `first` to `last`. #}
{% macro logged_days(input, first, last) -%}
select {{ rankwh.row_day(input) }} as logged_day from {{ rankwh.input(input) }} where {{ rankwh.is_of_days(input, first, last) }}
{%- endmacro %}


{# A raw row of the days from `first` to `last`. #}
{% macro is_of_days(input, first, last) -%}
{{ rankwh.may_be_of_days(input, first, last) }} and {{ rankwh.row_day(input) }} between date '{{ first }}' and date '{{ last }}'
{%- endmacro %}


{# It also holds for a row with no time, which a data test reports, and for some hours around the days.
   A partition may go by another zone's days, or by the day on which a row arrived. #}
{% macro may_be_of_days(input, first, last) -%}
{%- set types, column = rankwh.input_types(input), rankwh.variable('partition_date') -%}
{%- set tests = [] -%}
{%- if rankwh.kind_of_type(types.get('ts', '')) in ['time', 'date'] -%}
    {%- set type = types['ts'].split('[')[0] -%}
    {#- A day begins first at +14:00, and ends last at -12:00. -#}
    {%- set zones = ['+00:00', '+00:00'] if rankwh.setting('timezone') == 'UTC' else ['+14:00', '-12:00'] -%}
    {%- set start = first ~ (' 00:00:00' ~ zones[0] if rankwh.is_instant(type) else '') -%}
    {%- set end = rankwh.day_after(last, 1) ~ (' 00:00:00' ~ zones[1] if rankwh.is_instant(type) else '') -%}
    {%- do tests.append("(ts >= cast('" ~ start ~ "' as " ~ type ~ ") and ts < cast('" ~ end ~ "' as " ~ type ~ ') or ts is null)') -%}
{%- endif -%}
{%- if column and column | lower in types -%}
    {%- set day = column if types[column | lower] == 'date' else 'cast(' ~ column ~ ' as date)' -%}
    {%- set latest = rankwh.day_after(last, 1 + rankwh.whole_days(rankwh.setting('lateness_hours'))) -%}
    {%- do tests.append('(' ~ day ~ " between date '" ~ rankwh.day_after(first, -1) ~ "' and date '" ~ latest ~ "' or " ~ day ~ ' is null)') -%}
{%- elif column and types and not (rankwh.has_column('impressions', column) or rankwh.has_column('events', column)) -%}
    {{ exceptions.raise_compiler_error(
        "rankwh: neither log has the column '" ~ column ~ "', which partition_date names. Select it in your models, or take the var away.") }}
{%- endif -%}
{{ tests | join(' and ') or 'true' }}
{%- endmacro %}


{# The first and last day whose rows a run counts, given the table rankwh_built_days, if there is one. They cover
   every day that the run may replace, and the week before, in which late rows open a final day again. #}
{% macro days_to_count(built) %}
{% set first, last = rankwh.variable('first_day'), rankwh.variable('last_day') or '9000-01-01' %}
{% set margin = 7 + rankwh.whole_days(rankwh.setting('attribution_hours')) %}
{% if built and flags.FULL_REFRESH %}
    {{ return(['1900-01-01', '9000-01-01']) }}
{% elif built and not first %}
    {% set unfinished = 'coalesce(min(case when not is_final then dt end), ' ~ rankwh.add_days('max(dt)', 1) ~ ')' %}
    {% set first = rankwh.ask_day(unfinished, built) %}
    {% set first = first and (rankwh.first_filled_gap(built, first) or first) %}
{% endif %}
{{ return([rankwh.day_after(first, -margin) if first else '1900-01-01', last | string]) }}
{% endmacro %}


{# The earliest day that had no impressions when the days around it were built, and now has some.
   Looking there is cheap, as those partitions are empty. The latest hundred gaps `before` a day are tried. #}
{% macro first_filled_gap(built, before) %}
{% set sql %}
select {{ rankwh.text('previous') }} as after_day, {{ rankwh.text('dt') }} as before_day
from (select dt, lag(dt) over (order by dt) as previous from {{ built }}) as days
where dt > {{ rankwh.add_days('previous', 1) }} and dt <= date '{{ before }}'
order by 2 desc
limit 100
{% endset %}
{% set gaps = [] %}
{% for row in run_query(sql).rows %}
    {% do gaps.append('(' ~ rankwh.is_of_days('impressions', rankwh.day_after(row[0], 1), rankwh.day_after(row[1], -1)) ~ ')') %}
{% endfor %}
{% set rows = rankwh.input('impressions') ~ ' where ' ~ gaps | join(' or ') %}
{{ return(rankwh.ask_day('min(' ~ rankwh.row_day('impressions') ~ ')', rows) if gaps else none) }}
{% endmacro %}


{# The day that an aggregate over some rows gives, or none. #}
{% macro ask_day(aggregate, rows) %}
{% set day = run_query('select ' ~ rankwh.text(aggregate) ~ ' as found from ' ~ rows).rows[0][0] %}
{{ return((day | string)[:10] if day else none) }}
{% endmacro %}
