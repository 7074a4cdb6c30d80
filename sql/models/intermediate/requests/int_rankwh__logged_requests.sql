{# One row per request of the days being built, as logged. Only a suspect one needs a closer look. #}
{%- set merged = ref('int_rankwh__merged_requests') -%}
{%- set columns -%}
dt, request_id, user_id, model, {% for name in rankwh.attributes() %}{{ name }}, {% endfor %}ts, row_count, item_rows
{%- endset %}

select request_key, {{ columns }}, problem, is_suspect
from {{ merged }}

union all

select part_key, {{ columns }}, null, ({{ rankwh.bit_count('positions') }} < item_rows) is true
from {{ ref('int_rankwh__request_parts') }} as parts
where not exists (select 1 from {{ merged }} as merged where merged.request_id = parts.request_id and merged.dt = parts.dt)
