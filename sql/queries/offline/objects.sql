{# A column of lists of objects, as one list for each of the `keys`. These take the place of the `hidden` columns. #}
select
    * exclude ({% for each in hidden %}{{ rankwh.identifier(each) }}, {% endfor %}rankwh_objects, rankwh_problem),
    {%- for column, key in keys.items() %}
    list_transform(rankwh_objects, lambda each: json_extract_string(each, {{ rankwh.literal('$."' ~ key ~ '"') }})) as {{ rankwh.identifier(column) }},
    {%- endfor %}
    coalesce(
        rankwh_problem, if(rankwh_objects is null, {{ rankwh.literal(name ~ ' is not a list of objects, as in JSON') }}, null)
    ) as rankwh_problem
from (select *, {{ rankwh.cell_objects(name, kind) }} as rankwh_objects from ({{ source }}))
