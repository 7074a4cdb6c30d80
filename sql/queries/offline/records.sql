{# Rows that Python has checked and written as CSV. #}
select *
from read_csv(
    {{ files }}, delim = ',', quote = '"', escape = '"', new_line = '\n', allow_quoted_nulls = false,
    header = false, auto_detect = false, hive_partitioning = false,
    columns = {'query_id': 'text', 'item_id': 'text', '{{ value }}': 'double'}
)
