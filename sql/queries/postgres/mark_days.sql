update rankwh_days set run = null where dt in ({% for day in days %}date '{{ day }}'{{ ', ' if not loop.last }}{% endfor %})
