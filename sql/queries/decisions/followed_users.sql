{# One row per user whose window has closed: their measures at first, and what they did later.
   Peers started on the same day and made about as many requests: 1, 2, 3, 4, 5 or 6, 7 to 9, and so on. #}
with starts as (
    select user_id, min(dt) as rankwh_start
    from recommendation_metrics
    where {{ rankwh.is_among_days('dt', selection.days) }} and {{ rankwh.may_have_closed('dt', window) }}
        and user_id is not null and {{ rankwh.is_ordinary(selection.users) }}
    group by user_id
    having {{ rankwh.has_closed('min(dt)', window) }}
),

{# The chosen requests are measured, and all of a user's visits tell what they did later. -#}
followed as (
    select * from recommendation_metrics inner join starts using (user_id) where dt - rankwh_start between 0 and {{ window.baseline - 1 }}
    union all by name
    select * from visits inner join starts using (user_id) where dt - rankwh_start between {{ window.baseline }} and {{ window.end }}
),

requests as (
    select
        user_id,
        rankwh_start as first_day,
        {%- for measure in measures %}
        {%- set fraction = rankwh.fraction(measure) %}
        {{ fraction.numerator }} as numerator_{{ loop.index }},
        {{ fraction.denominator }} as denominator_{{ loop.index }},
        {%- endfor %}
        revenue,
        dt - rankwh_start < {{ window.baseline }} as is_baseline,
        {{ rankwh.is_return('dt', 'rankwh_start', window) }} as is_return
    from followed
),

users as (
    select
        first_day,
        round(2 * log2({{ rankwh.count_if('is_baseline') }})) as activity,
        {%- for measure in measures %}
        {{ rankwh.sum_if('is_baseline', 'numerator_' ~ loop.index) }}
            / nullif({{ rankwh.sum_if('is_baseline', 'denominator_' ~ loop.index) }}, 0) as measure_{{ loop.index }},
        {%- endfor %}
        {{ rankwh.sum_if('not is_baseline', 'revenue') }} as revenue,
        {{ rankwh.double('bool_or(is_return)') }} as retention
    from requests
    group by user_id, first_day
),

{# Each figure as it departs from the mean of the user's peers. A user with no peer tells nothing. -#}
centred as (
    select
        {%- for measure in measures %}
        measure_{{ loop.index }},
        measure_{{ loop.index }} - avg(measure_{{ loop.index }}) over peers as x_{{ loop.index }},
        {%- endfor %}
        revenue - avg(revenue) over peers as revenue,
        retention - avg(retention) over peers as retention,
        users.revenue <> 0 as has_spent,
        users.retention = 1 as is_retained,
        count(*) over peers as peers
    from users
    where {% for measure in measures %}measure_{{ loop.index }} is not null{{ ' and ' if not loop.last }}{% endfor %}
    window peers as (partition by first_day, activity)
)

select * from centred where peers > 1
