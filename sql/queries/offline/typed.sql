{# A table's columns in our types, and what is wrong with each row. The `integers` stay as they are.
   Parquet's own statistics often settle `is_faulty`, where `problem` would need every row read. #}
{%- for view, kinds in parts.items() %}
{%- set faults = rankwh.row_faults(fields, kinds, grades) %}
select
    {%- for field in fields %}
    value_{{ loop.index }} as {{ field.name }},
    {%- endfor %}
    rankwh_file as file,
    rankwh_line as line,
    {{ faults | join(' or ') }} as is_faulty,
    case
        {%- for condition, message in faults.items() %}
        when {{ condition }} then {{ message }}
        {%- endfor %}
    end as problem
from (
    select
        *
        {%- for field in fields %},
        {{ field.name if field.name in integers else rankwh.offline_value(field, kinds[field.name], spellings.get(field.name), grades) }} as value_{{ loop.index }}
        {%- endfor %}
    from {{ view }}
) as parsed
{{ 'union all' if not loop.last }}
{%- endfor %}
