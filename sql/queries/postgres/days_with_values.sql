{# For DuckDB: the days on which any of these columns has a value. #}
select distinct dt
from ({{ select }})
where {% for column in columns %}{{ rankwh.identifier(column.source) }} is not null{{ ' or ' if not loop.last }}{% endfor %}
