{# The requests of each day, over all the models. #}
select dt, {{ rankwh.whole_sum('requests') }} as value from daily_metrics where metric = 'ap' group by dt
