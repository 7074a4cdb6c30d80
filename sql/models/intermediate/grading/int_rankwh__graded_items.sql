-- One row per graded item of an accepted request, as rankwh.score() reads it. `grades` tells where the grade is from.
-- With judgments, behaviour has rows only if a measure asks for them.
{{ rankwh.materialize('view') }}
{%- for grades, measures in rankwh.measures_by_grades().items() %}
{%- set items = ref('int_rankwh__request_items' if grades == 'judgments' else 'int_rankwh__behaviour') %}
{%- if not loop.first %}

union all
{%- endif %}

select
    {{ rankwh.text(rankwh.literal(grades)) }} as grades,
    items.request_key,
    items.position,
    items.{{ 'grade' if grades == 'judgments' else 'behaviour_grade as grade' }},
    items.seconds as weight,
    {%- if rankwh.has_column('items', 'published_at') %}
    coalesce(catalogue.published_at, items.last_event_at) as ts
from {{ items }} as items
left join {{ ref('stg_rankwh__items') }} as catalogue on catalogue.item_id = items.item_id
    {%- else %}
    items.last_event_at as ts
from {{ items }} as items
    {%- endif %}
{%- if measures | selectattr('whole_list') | list %}

union all

-- Some measures need the other positions too. Behaviour grades their items 0, and judgments leave them unjudged.
-- An item earns only at its first position, so a repeat of it is unjudged as well.
select
    {{ rankwh.literal(grades) }},
    requests.request_key,
    shown.position,
    {{ 'null' if grades == 'judgments' else 'case when shown.position = shown.first_position then 0 end' }},
    null,
    null
from (
    select *, min(position) over (partition by dt, request_id, item_id) as first_position
    from {{ ref('int_rankwh__accepted_impressions') }}
) as shown
inner join {{ ref('int_rankwh__requests') }} as requests on requests.request_id = shown.request_id and requests.dt = shown.dt
where not exists (
    select 1 from {{ items }} as items where items.request_key = requests.request_key and items.position = shown.position
)
{%- endif %}
{%- endfor %}
