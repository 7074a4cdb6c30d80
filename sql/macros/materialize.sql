{# How dbt keeps the daily models. The runner reads what `materialize` configures, and has no use for the rest. #}

{# Each model opens with this. It is a 'view', a 'table' that each run replaces, or a 'daily' table that keeps its days.
   A view is otherwise left to dbt_project.yml. On Fusion, a project's `+enabled: true` does not reach a package's model that
   calls config(), so there the var `impressions` turns the models on.
   Any model may ask what columns an input has, so each names them all, and dbt sees their refs as it parses.
   One daily table `is_first`, and the others wait for it. #}
{% macro materialize(kind, row_key=none, is_first=false) -%}
{%- for input in ['impressions', 'events', 'items', 'judgments'] -%}
{%- do rankwh.has_input(input) -%}
{%- endfor -%}
{%- if kind == 'daily' and not is_first and invocation_id is defined -%}
{%- do ref('rankwh', 'rankwh_started_days') -%}
{%- endif -%}
{%- set values = dict(rankwh.dialect().model_config) -%}
{%- do values.update({} if kind == 'view' else {'materialized': 'table', 'meta': {'row_key': row_key}}) -%}
{%- do values.update(dict(rankwh.dialect().daily_config, materialized='incremental') if kind == 'daily' else {}) -%}
{%- if not dbt_version.startswith('1.') -%}
{%- do values.update({'enabled': rankwh.has_input('impressions')}) -%}
{%- endif -%}
{{ config(**values) if values }}
{%- endmacro %}


{# The tables that keep their days, and that `rankwh pull` copies. #}
{% macro daily_tables() %}
{{ return([
    'all_purchases', 'credited_events', 'daily_attribute_exposure', 'daily_exposure', 'daily_health', 'daily_item_exposure',
    'daily_metrics', 'daily_positions', 'daily_quality', 'daily_quality_reasons', 'daily_segment_metrics', 'daily_status',
    'recommendation_metrics', 'rejected_rows', 'request_items', 'shown_items', 'user_devices'
]) }}
{% endmacro %}


{# The text of a JSON object, from plain names and the SQL of their numbers. #}
{% macro json_of_numbers(numbers) -%}
{%- for name, sql in numbers.items() -%}
'{{ '{' if loop.first else ', ' }}"{{ name }}": ' || coalesce({{ rankwh.text(sql) }}, 'null')
        || {% endfor %}'}'
{%- endmacro %}


{# The days being built are deleted first, so one that now has fewer rows, or none, keeps nothing stale.
   Where rows cannot be deleted, each day is a partition. #}
{% macro forget_days() -%}
{%- set condition = rankwh.is_built('dt') -%}
{%- set starts_over = ['model.rankwh.int_rankwh__logged_days', 'model.rankwh.int_rankwh__logged_requests'] -%}
{%- if execute and flags.FULL_REFRESH and starts_over | reject('in', selected_resources) | list -%}
{{ exceptions.raise_compiler_error(
    'rankwh: a full refresh of ' ~ this.name ~ ' alone would keep only the days that are still open. '
    ~ 'Refresh the whole package: dbt build --full-refresh --select package:rankwh') }}
{%- elif is_incremental() and rankwh.deletes_rows(load_relation(this)) -%}
delete from {{ this }} where {{ condition }}
{%- elif is_incremental() -%}
{%- for row in run_query('select distinct ' ~ rankwh.text('dt') ~ ' as dt from ' ~ this ~ ' where ' ~ condition).rows -%}
{{ 'alter table ' ~ this ~ ' drop' if loop.first else ',' }} partition (dt = '{{ row[0] }}')
{%- endfor -%}
{%- endif -%}
{%- endmacro %}


{# A table keeps its columns' types, and would round or cast new values to fit. So this refuses a model whose
   columns of these `names`, which a team's signals and attributes give it, have another type in `source`. #}
{% macro refuse_other_types(source, names) %}
{% if invocation_id is defined and execute and names and is_incremental() and load_relation(source) %}
    {% set types = {} %}
    {% for column in adapter.get_columns_in_relation(source) if column.name | lower in names | map('lower') | list %}
        {% do types.update({column.name | lower: column.data_type}) %}
    {% endfor %}
    {% for column in adapter.get_columns_in_relation(this) if column.name | lower in types %}
        {% set type = types[column.name | lower] %}
        {% set old, new = rankwh.kind_of_type(column.data_type), rankwh.kind_of_type(type) %}
        {% if old != new and [old, new] != ['double', 'whole'] %}
            {{ exceptions.raise_compiler_error(
                "rankwh: '" ~ column.name ~ "' is now " ~ type ~ ', but ' ~ this.name ~ ' keeps it as ' ~ column.data_type
                ~ ", which could change its values. Alter that column's type, give the signal or attribute a new name, "
                ~ 'or run: dbt build --full-refresh --select package:rankwh') }}
        {% endif %}
    {% endfor %}
{% endif %}
{{ return('') }}
{% endmacro %}


{% macro deletes_rows(table) %}
{{ return(rankwh.dialect().deletes_rows or table.is_delta or table.is_iceberg or table.is_hudi) }}
{% endmacro %}


{# The dialect's statement `before_building` or `after_building`. #}
{% macro table_hook(name) -%}
{{ rankwh.spell(name, [this]) if config.get('materialized') != 'view' }}
{%- endmacro %}


{# On Spark, the day of a timestamp depends on the session. Changing its zone here would change the project's own models. #}
{% macro check_time_zone() -%}
{%- for day, seconds in {'2023-01-01': 1672531200, '2023-07-01': 1688169600}.items() if execute -%}
{%- if run_query('select ' ~ rankwh.epoch_seconds(rankwh.timestamp("date '" ~ day ~ "'")) ~ ' as seconds').rows[0][0] | int != seconds -%}
{{ exceptions.raise_compiler_error(
    "rankwh: the session's time zone is not UTC, so rows would fall on the wrong days. On Spark, set "
    ~ "spark.sql.session.timeZone to UTC in the profile. The var `timezone` names the zone of your own days.") }}
{%- endif -%}
{%- endfor -%}
{%- endmacro %}


{# What the database has answered during this dbt command. `graph` is the one object that all models share, and
   without this they would ask it the same few questions hundreds of times. #}
{% macro answers() %}
{{ return(graph.setdefault('rankwh ' ~ invocation_id, {})) }}
{% endmacro %}
