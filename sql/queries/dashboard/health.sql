select "check", status, detail from daily_health order by status = 'ok', "check"
