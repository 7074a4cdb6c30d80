{# The moves without their users, which is all that the difference under another curve needs. #}
select {{ key }}, position, new_position, sum(clicks) as clicks, sum(gain) as gain, sum(revenue) as revenue
from moves
group by all
