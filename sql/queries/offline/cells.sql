{# One row for each item of each row's list. The first of the `lists` holds the items.
   A line that could not be read keeps a row, so that it is reported. #}
select
    * exclude ({% for name in lists %}rankwh_list_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %})
    {%- for name in lists %},
    unnest(rankwh_list_{{ loop.index }}) as {{ rankwh.identifier(item_id if loop.first else name) }}
    {%- endfor %}
    {%- for name in position %},
    generate_subscripts(rankwh_list_1, 1) as {{ rankwh.identifier(name) }}
    {%- endfor %}
from (
    select
        * exclude ({% for name in lists %}{{ rankwh.identifier(name) }}{{ ', ' if not loop.last }}{% endfor %})
        {%- for name, kind in lists.items() %},
        case when rankwh_problem is null then {{ rankwh.cell_list(name, kind) | indent(8) }} else [null] end as rankwh_list_{{ loop.index }}
        {%- endfor %}
    from ({{ source }})
)
