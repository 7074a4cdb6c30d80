copy {{ table.name }} (
    {%- for column in table.columns %}{{ rankwh.identifier(column.name) }}{{ ', ' if not loop.last }}{% endfor -%}
) from stdin (format csv)
