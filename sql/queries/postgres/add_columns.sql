{% for column in columns %}
alter table {{ table.name }} add column {{ rankwh.identifier(column.name) }} {{ column.type }};
{% endfor %}
