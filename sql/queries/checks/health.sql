{# Each check of each day, with what daily_status gives as its cause. #}
select health.*, days.detail as cause, days.is_final
from daily_health as health
inner join (select *, {{ rankwh.is_final('daily_health') }} as is_final from daily_status) as days on days.dt = health.dt
order by health.dt, health.{{ rankwh.identifier('check') }}
