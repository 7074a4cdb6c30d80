{# The attributes of each position of one list. #}
select position{% for name in known %}, {{ rankwh.identifier(name) }}{% endfor %}
from shown_items
where request_id = {{ rankwh.literal(request_id) }}
