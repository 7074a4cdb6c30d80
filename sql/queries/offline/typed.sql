{# A table's columns in our types, and what is wrong with each row. `whole_ids` stay integers, which join faster. #}
{%- for view, kinds in parts.items() %}
select
    {%- for field in fields %}
    value_{{ loop.index }} as {{ field.name }},
    {%- endfor %}
    rankwh_file as file,
    rankwh_line as line,
    case
        when rankwh_problem is not null then rankwh_problem
        {{ rankwh.faulty_values(fields, kinds) }}
    end as problem
from (
    select
        *
        {%- for field in fields %},
        {{ field.name if field.name in whole_ids else rankwh.offline_value(field, kinds[field.name], spellings.get(field.name)) }} as value_{{ loop.index }}
        {%- endfor %}
    from {{ view }}
) as parsed
{{ 'union all' if not loop.last }}
{%- endfor %}
