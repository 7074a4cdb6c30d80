comment on table {{ table.name }} is {{ rankwh.literal(table.text) }};
{% for column in table.columns %}
comment on column {{ table.name }}.{{ rankwh.identifier(column.name) }} is {{ rankwh.literal(column.text) }};
{% endfor %}
