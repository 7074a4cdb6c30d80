{# A file with one separator between its fields, such as a TREC run. Any other line stops the query, and so does a second tag.
   `strays` are the characters to look for: other white space, a comment's mark, a byte-order mark. #}
select query_id, item_id, {{ form.value }}{{ ", rank = '1' as is_first" if 'tag' in form.fields }}
from read_csv(
    {{ files }}, delim = {{ rankwh.literal(separator) }}, skip = {{ skip }}, quote = '', escape = '',
    header = false, auto_detect = false, hive_partitioning = false, compression = 'uncompressed',
    columns = {
        {%- for name in form.fields %}
        '{{ name }}': '{{ 'double' if name == form.value else 'text' }}',
        {%- endfor %}
    }
)
where case
    when {{ form.fields | join(' is null or ') }} is null
        or {{ rankwh.is_unusable(form.value) }}
        {%- if 'tag' in form.fields %}
        or tag <> {{ rankwh.literal(tag) }}
        {%- elif form.value == 'position' %}
        or position <> floor(position)
        {%- endif %}
        {%- for stray in strays if stray.isspace() %}
        or contains(query_id, {{ rankwh.literal(stray) }}) or contains(item_id, {{ rankwh.literal(stray) }})
        {%- endfor %}
        {%- for stray in strays if not stray.isspace() %}
        or starts_with(query_id, {{ rankwh.literal(stray) }})
        {%- endfor %}
    then error('an irregular line')
    else true
end
