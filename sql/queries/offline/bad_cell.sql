{# The first row whose lists cannot be made into rows. The first of the `lists` holds the items. #}
select rankwh_file as file, rankwh_line as line, fault
from (
    select
        *,
        case
            {%- for name in lists %}
            when list_{{ loop.index }} is null then {{ rankwh.literal(name ~ ' is not a list') }}
            when starts_with(list_{{ loop.index }}[1]::text, '{') then {{ rankwh.literal(name ~ ' holds objects') }}
            when len(list_{{ loop.index }}) <> len(list_1) then {{ rankwh.literal(name ~ ' and the items differ in length') }}
            {%- endfor %}
            when len(list_1) > {{ longest }} then 'the list is too long'
        end as fault
    from (
        select
            rankwh_file,
            rankwh_line
            {%- for name, kind in lists.items() %},
            {{ rankwh.cell_list(name, kind) | indent(12) }} as list_{{ loop.index }}
            {%- endfor %}
        from ({{ source }})
    )
)
where fault is not null
order by file, line
limit 1
