{# Each user's sums of the metrics on the days before the test. #}
{%- set amounts = {} %}
{%- for metric in metrics %}
{%- do amounts.update({'earlier_numerator_' ~ loop.index: metric.numerator}) %}
{%- do amounts.update({'earlier_denominator_' ~ loop.index: metric.denominator} if metric.denominator else {}) %}
{%- endfor %}
with requests as not materialized (
    select * from recommendation_metrics where {{ rankwh.is_among_days('dt', cohort.before) }} and user_id is not null
)

{{ rankwh.user_sums('(' ~ rankwh.with_what_metrics_read('requests', metrics, cohort.before) ~ ')', cohort.users, {}, amounts) }}
