{# What moves between each two positions, and its squares. A dropped item goes to position 0.
   The amount for DCG is the change that the move would make if the old position were always looked at. #}
{%- set discounts = rankwh.discount_within(k, 'new_position') ~ ' - ' ~ rankwh.discount_within(k, 'position') %}
{%- set amount = 'gain * (' ~ discounts ~ ')' if metric == 'dcg' else metric %}
select
    {{ rankwh.step_of('position') }} as here,
    coalesce({{ rankwh.step_of('new_position') }}, 0) as there,
    sum({{ amount }})::double as amount,
    sum(({{ amount }}) ^ 2) as squares
from moves
where position is distinct from new_position and {{ amount }} <> 0
group by here, there
