insert into rankwh_days (dt, run, built_at, has_lists, published_at)
values (date '{{ day }}', {{ run }}, {{ rankwh.literal(built_at) if built_at else 'null' }}, {{ lists }}, now() at time zone 'UTC')
