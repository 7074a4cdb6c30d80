{# Retention by band of the nth measure (0, then fifths), with the differences between peer groups taken out. #}
select
    avg(measure_{{ nth }}) as value,
    count(*) as users,
    avg(retention) + (select avg(is_retained::integer) from followed_users) as retention,
    var_samp(retention) / count(*) as variance
from followed_users
group by least(ceil(measure_{{ nth }} * 5), 5)
order by value
