{# request_id gets a hash index, because a B-tree refuses a value of over 2,700 bytes. #}
create table {{ table.name }} (
    {%- for column in table.columns %}
    {{ rankwh.identifier(column.name) }} {{ column.type }}{{ ',' if not loop.last }}
    {%- endfor %}
);

create index on {{ table.name }} (dt);

{% if table.name in ['recommendation_metrics', 'shown_items'] %}
create index on {{ table.name }} using hash (request_id);
{% elif table.name in ['daily_metrics', 'daily_segment_metrics'] %}
create index on {{ table.name }} (metric, dt);
{% endif %}
