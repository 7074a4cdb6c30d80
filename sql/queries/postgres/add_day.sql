insert into rankwh_days (dt, run, built_at, has_lists, published_at)
values (date '{{ day }}', {{ run }}, timestamp '{{ built_at }}', {{ lists }}, now() at time zone 'UTC')
