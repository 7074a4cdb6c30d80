{% for column in added %}
alter table {{ table.name }} add column {{ rankwh.identifier(column.name) }} {{ column.type }};
{% endfor %}

{% for column in retyped %}
{% set name = rankwh.identifier(column.name) %}
alter table {{ table.name }} alter column {{ name }} type {{ column.type }} using cast({{ name }} as {{ column.type }});
{% endfor %}
