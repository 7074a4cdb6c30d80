{# Rows that Python has written as CSV. #}
read_csv(
    {{ files }}, delim = ',', quote = '"', escape = '"', new_line = '\n', header = false, auto_detect = false,
    hive_partitioning = false, max_line_size = {{ longest }}, buffer_size = {{ longest + 1024 }},
    columns = { {%- for name in names %}'{{ name }}': '{{ 'double' if name in numbers else 'text' }}', {% endfor -%} }
)
