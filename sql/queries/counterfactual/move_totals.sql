{# The moves without their users, which is all that the difference under another curve needs. #}
select position, new_position, sum(clicks) as clicks, sum(gain) as gain, sum(revenue) as revenue, count(*) as items
from moves
group by position, new_position
