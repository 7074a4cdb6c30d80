{# Every type can be cast to text and from it. #}
{% set name = rankwh.identifier(column.name) %}
alter table {{ table.name }} alter column {{ name }} type {{ column.type }}
using cast(cast({{ name if keeps_values else 'null' }} as text) as {{ column.type }})
