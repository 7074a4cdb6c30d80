-- One row per day, model, dimension, segment and metric. Empty if there are no dimensions.
{{ rankwh.materialize('daily') }}
-- depends_on: {{ ref('rankwh', 'daily_status') }}

{% for dimension in rankwh.setting('dimensions') -%}
select * from (
    {{ rankwh.roll_up(ref('rankwh', 'recommendation_metrics'), ref('rankwh', 'daily_health'), dimension) | indent(4) }}
) as segments
{{ 'union all' if not loop.last }}
{% else -%}
select * from (
    {{ rankwh.roll_up(ref('rankwh', 'recommendation_metrics'), ref('rankwh', 'daily_health'), 'request_id') | indent(4) }}
) as segments
where false
{%- endfor %}
