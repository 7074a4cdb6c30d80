{# The users of team_credits.sql who acted on far more lists than the rest. #}
with users as (
    select user_id, {{ rankwh.whole_sum('requests') }} as amount
    from credits
    where user_id is not null
    group by user_id
)

select user_id, amount
from users
where amount > (select {{ rankwh.most_requests('amount') }} from users)
