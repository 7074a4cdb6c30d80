{# What a check found comes first, and its latest day before the others. #}
select dt, "check", status, detail from daily_health order by status = 'ok', dt desc, "check"
