{# The data tests of the daily models: what the runner checks before it publishes. #}

{% test one_row_per(model, columns) %}
{%- set columns = columns + (['surface'] if 'model' in columns and rankwh.has_surfaces() else []) %}
select {{ columns | join(', ') }} from {{ model }} group by {{ columns | join(', ') }} having count(*) > 1
{% endtest %}


{% test holds(model, condition) %}
select * from {{ model }} where not coalesce({{ condition }}, false)
{% endtest %}


{# Days built under other rules cannot be compared, so rebuild them. Those whose logs have lost rows are exempt. #}
{% test one_set_of_rules(model) %}
select metric, count(distinct rules) as sets_of_rules
from {{ model }} as figures
cross join (select max(dt) as last_lost from {{ ref('rankwh', 'int_rankwh__logged_days') }} where has_lost_rows) as losses
where dt > last_lost or last_lost is null
group by metric
having count(distinct rules) > 1
{% endtest %}


{# dbt only counts a test's rows, so the first few are printed. A failure holds up only the models that rest on
   both of its tables, so daily_status still records the refusal. #}
{% test no_day_refused(model) %}
{%- if execute and flags.WHICH in ['build', 'test'] %}
{%- set refused = 'select ' ~ rankwh.text('dt') ~ ' as refused_day, detail from ' ~ model ~ " where status = 'refused' order by 1, 2 limit 5" %}
{%- for row in run_query(refused).rows %}
{%- do log('rankwh: ' ~ row[0] ~ ' is refused: ' ~ row[1] ~ '\nIf the logs are right as they are, list the day in the var forced_days.', info=true) %}
{%- endfor %}
{%- endif %}
-- depends_on: {{ ref('rankwh', 'daily_status') }}
select * from {{ model }} where status = 'refused'
{% endtest %}
