{% for table in tables %}
delete from {{ table.name }} where dt = date '{{ day }}';
{% endfor %}
