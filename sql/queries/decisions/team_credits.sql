{# One row per segment and user who did something with an item of team a or b, with what each team earned from them.
   A request with no user is a user of its own. #}
with items as (
    select
        dt,
        request_id,
        {%- for name, credit in credits.items() %}
        {{ rankwh.double(rankwh.identifier(credit)) }} as credit_{{ loop.index }},
        {%- endfor %}
        {{ rankwh.text(rankwh.identifier(attribute)) }} = {{ rankwh.literal(b) }} as is_b
    from request_items
    where {{ rankwh.text(rankwh.identifier(attribute)) }} in ({{ rankwh.literal(a) }}, {{ rankwh.literal(b) }})
        and position is not null
        and {{ rankwh.is_among_days('dt', days) }}
),

requests as (
    select dt, request_id, user_id, {{ rankwh.identifier(by) if by else "''" }} as segment
    from recommendation_metrics
)

select
    segment,
    user_id,
    {%- for name in credits %}
    coalesce(sum(credit_{{ loop.index }}) filter (where not is_b), 0) as a_{{ loop.index }},
    coalesce(sum(credit_{{ loop.index }}) filter (where is_b), 0) as b_{{ loop.index }},
    count(credit_{{ loop.index }}) > 0 as is_known_{{ loop.index }},
    {%- endfor %}
    count(distinct (dt, request_id)) as requests
from items
inner join requests using (dt, request_id)
group by segment, user_id, case when user_id is null then dt || request_id end
