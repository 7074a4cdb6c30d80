select dt, run, built_at, has_lists from rankwh_days
