{# A request for which one of the team's metrics has a part that no sum could take. #}
select request_id, metric
from (
    select
        request_id,
        case
            {%- for measure in rankwh.daily_measures() if measure.family == 'team' %}
            when greatest(abs({{ measure.sql.numerator }}), abs({{ measure.sql.denominator }})) > 1e15 then '{{ measure.name }}'
            {%- endfor %}
        end as metric
    from recommendation_metrics
) as checked
where metric is not null
order by request_id
limit 1
