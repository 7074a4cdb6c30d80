{# The users whose amount is past a fence, the largest first. #}
select user_id, {{ amount }} as amount
from users
where {{ amount }} > {{ fence }}
order by amount desc, user_id
