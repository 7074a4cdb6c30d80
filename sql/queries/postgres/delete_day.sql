{% for table in tables %}
delete from {{ rankwh.identifier(table) }} where dt = date '{{ day }}';
{% endfor %}
