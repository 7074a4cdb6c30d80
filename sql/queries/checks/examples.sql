{# A few rows of a log on one day, to show beside those of the other log. #}
select request_id, user_id, device_id, item_id, ts
from stg_rankwh__{{ name }}
where day = date '{{ day }}' and problem is null
    {%- if name == 'events' %} and {{ rankwh.is_signal() }}{% endif %}
order by ts, request_id, item_id
limit 2
