{# Hooks of the daily models under dbt. The runner has no use for them. #}

{# The days being built are deleted first, so one that now has fewer rows, or none, keeps nothing stale. #}
{% macro forget_days() -%}
{%- set condition = rankwh.is_built('dt') -%}
{%- if is_incremental() -%}
delete from {{ this }} where {{ condition }}
{%- endif -%}
{%- endmacro %}


{# PostgreSQL plans joins on a new table badly until it has statistics. #}
{% macro gather_statistics() -%}
{%- if rankwh.is_postgres() and config.get('materialized') != 'view' -%}
analyze {{ this }}
{%- endif -%}
{%- endmacro %}
