{# A file with the first of the `separators` between its fields, such as a TREC run.
   A line with other fields stops the query, and so does a second tag. #}
select query_id, item_id, {{ form.value }}{{ ", rank = '1' as is_first" if 'tag' in form.fields }}
from read_csv(
    {{ files }}, delim = {{ rankwh.literal(separators[0]) }}, quote = '', escape = '',
    header = false, auto_detect = false, hive_partitioning = false, compression = 'uncompressed',
    columns = {
        {%- for name in form.fields %}
        '{{ name }}': '{{ 'double' if name == form.value else 'text' }}',
        {%- endfor %}
    }
)
where case
    when {{ form.fields | join(' is null or ') }} is null
        or contains(query_id, {{ rankwh.literal(separators[1]) }}) or contains(item_id, {{ rankwh.literal(separators[1]) }})
        {%- if 'tag' in form.fields %}
        or tag <> {{ rankwh.literal(tag) }}
        {%- endif %}
    then error('an irregular line')
    else true
end
