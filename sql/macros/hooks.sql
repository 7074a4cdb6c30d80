{# Hooks of the daily models under dbt. The runner has no use for them. #}

{# The days being built are deleted first, so one that now has fewer rows, or none, keeps nothing stale. #}
{% macro forget_days() -%}
{%- set condition = rankwh.is_built('dt') -%}
{%- set starts_over = ['model.rankwh.int_rankwh__open_days', 'model.rankwh.int_rankwh__logged_requests'] -%}
{%- if execute and flags.FULL_REFRESH and starts_over | reject('in', selected_resources) | list -%}
{{ exceptions.raise_compiler_error(
    'rankwh: a full refresh of ' ~ this.name ~ ' alone would keep only the days that are still open. '
    ~ 'Refresh the whole package: dbt build --full-refresh --select package:rankwh') }}
{%- elif is_incremental() -%}
delete from {{ this }} where {{ condition }}
{%- endif -%}
{%- endmacro %}


{# PostgreSQL plans joins on a new table badly until it has statistics. #}
{% macro gather_statistics() -%}
{%- if rankwh.is_postgres() and config.get('materialized') != 'view' -%}
analyze {{ this }}
{%- endif -%}
{%- endmacro %}
