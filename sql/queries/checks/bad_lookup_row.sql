{# The first row of a catalogue or of judgments that cannot be used. #}
select file, line, reason, detail
from (
    select
        file,
        line,
        detail,
        case
            when problem is not null then problem
            when item_id is null then 'no item_id'
            {%- if name == 'judgments' %}
            when query is null then 'no query'
            {%- if rankwh.has_column(name, 'grade') %}
            when grade is null then 'no grade'
            when not abs(grade) <= 500 then 'grade is NaN or beyond 500'
            when grade <> first_value(grade) over (partition by query, item_id order by file, line)
                then 'a second, different grade for its query and item'
            {%- endif %}
            {%- endif %}
        end as reason
    from {{ var(name) }}
) as checked
where reason is not null
order by file, line
limit 1
