select dt, run, built_at from rankwh_days
