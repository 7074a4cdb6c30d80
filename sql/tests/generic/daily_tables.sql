{# The data tests of the daily models: what the runner checks before it publishes. #}

{% test one_row_per(model, columns) %}
select {{ columns | join(', ') }} from {{ model }} group by {{ columns | join(', ') }} having count(*) > 1
{% endtest %}


{% test holds(model, condition) %}
select * from {{ model }} where ({{ condition }}) is not true
{% endtest %}


{# Days built under other grading or attribution settings cannot be compared: use --full-refresh. #}
{% test one_set_of_rules(model) %}
select count(distinct rules) as sets_of_rules from {{ model }} having count(distinct rules) > 1
{% endtest %}


{% test few_rows_rejected(model) %}
select dt, input
from {{ model }}
group by dt, input
having {{ rankwh.sum_if("outcome = 'rejected'", 'row_count') }} > {{ rankwh.setting('max_rejected') }} * sum(row_count)
{% endtest %}


{# A busy day on which no event was credited tells of ids that do not match, or of a missing export. #}
{% test some_events_credited(model) %}
select dt
from {{ model }}
where {{ rankwh.has_input('events') }}
group by dt
having {{ rankwh.sum_if("input = 'impressions'", 'row_count') }} >= 1000
    and {{ rankwh.count_if("input = 'events' and outcome = 'used'") }} = 0
{% endtest %}
