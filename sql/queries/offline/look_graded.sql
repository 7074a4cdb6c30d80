{# Whether a column holds flags or small numbers, some of which would mean relevant and some not. #}
{%- set text = rankwh.text(rankwh.identifier(name)) %}
select min(number) between -2 and 0 and max(number) between 1 and 5 and count(number) = count(given)
from (
    select {{ text }} as given, coalesce(try_cast(given as double), {{ rankwh.double(rankwh.as_flag('given', 'text')) }}) as number
    from ({{ source }})
)
