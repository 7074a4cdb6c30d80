{# The latest title of each item that has one. #}
select item_id, arg_max({{ title }}, dt) as title
from ({{ exposure }})
where {{ title }} is not null
group by item_id
