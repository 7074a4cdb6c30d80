insert into rankwh_days (dt, run, built_at, published_at)
values (date '{{ day }}', {{ run }}, timestamp '{{ built_at }}', now() at time zone 'UTC')
