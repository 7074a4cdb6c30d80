{# A file with one separator between its fields, such as a TREC run. Any other line stops the query. #}
select
    case
        when starts_with(query_id, '#')
            or starts_with(query_id, chr(65279))
            or contains(query_id, {{ rankwh.literal(other_space) }})
            or contains(item_id, {{ rankwh.literal(other_space) }})
            {%- for name in form.fields %}
            or {{ name }} is null
            {%- endfor %}
            or not ({{ rankwh.is_usable(form.value) }})
        then error('an irregular line')
        else query_id
    end as query_id,
    item_id,
    {{ form.value }}
from read_csv(
    {{ files }}, delim = {{ rankwh.literal(separator) }}, skip = {{ skip }}, quote = '', escape = '',
    header = false, auto_detect = false, hive_partitioning = false, compression = 'uncompressed',
    columns = {
        {%- for name in form.fields %}
        '{{ name }}': '{{ 'double' if name == form.value else 'text' }}',
        {%- endfor %}
    }
)
