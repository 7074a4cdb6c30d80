{# One row per graded item of an accepted request: what rankwh.score() reads.
   Behaviour grades only the items that were shown; judgments also grade those that were not. #}
{%- set whole_list = rankwh.daily_measures() | selectattr('whole_list') | list -%}
{%- set behaviour = ref('int_rankwh__behaviour') -%}
{%- set requests = ref('int_rankwh__requests') %}

with {% if whole_list or rankwh.has_input('judgments') -%}
{# An item earns only at its first position; a repeat just fills its slot. -#}
shown as (
    select
        requests.request_key,
        {%- if rankwh.has_input('judgments') %}
        requests.query,
        {%- endif %}
        slots.position,
        case when slots.position = min(slots.position) over (partition by requests.request_key, slots.item_id)
            then slots.item_id
        end as item_id
    from {{ ref('int_rankwh__slots') }} as slots
    inner join {{ requests }} as requests
        on requests.request_id = slots.request_id
        and requests.dt = slots.dt
),

{% endif -%}
graded as (
    {%- if rankwh.has_input('judgments') %}
    select shown.request_key, shown.item_id, shown.position, judgments.grade, behaviour.seconds, behaviour.last_event_at
    from shown
    left join {{ ref('stg_rankwh__judgments') }} as judgments
        on judgments.query = shown.query
        and judgments.item_id = shown.item_id
    left join {{ behaviour }} as behaviour
        on behaviour.request_key = shown.request_key
        and behaviour.position = shown.position

    union all

    select requests.request_key, judgments.item_id, null, judgments.grade, null, null
    from {{ requests }} as requests
    inner join {{ ref('stg_rankwh__judgments') }} as judgments on judgments.query = requests.query
    where requests.problem is null
        and not exists (
            select 1 from shown
            where shown.request_key = requests.request_key and shown.item_id = judgments.item_id
        )
    {%- elif whole_list %}
    select
        shown.request_key,
        shown.item_id,
        shown.position,
        case when shown.item_id is not null then coalesce(behaviour.grade, 0) end as grade,
        behaviour.seconds,
        behaviour.last_event_at
    from shown
    left join {{ behaviour }} as behaviour
        on behaviour.request_key = shown.request_key
        and behaviour.position = shown.position
    {%- elif rankwh.has_input('items') %}
    select behaviour.request_key, listed.item_id, behaviour.position, grade, seconds, last_event_at
    from {{ behaviour }} as behaviour
    inner join (select distinct request_key, position, item_id from {{ ref('int_rankwh__listings') }}) as listed
        on listed.request_key = behaviour.request_key
        and listed.position = behaviour.position
    {%- else %}
    select request_key, position, grade, seconds, last_event_at
    from {{ behaviour }}
    {%- endif %}
)

select
    graded.request_key,
    graded.position,
    graded.grade,
    graded.seconds as weight,
    {%- if rankwh.has_input('items') %}
    coalesce(items.published_at, graded.last_event_at) as ts
from graded
left join {{ ref('stg_rankwh__items') }} as items on items.item_id = graded.item_id
    {%- else %}
    graded.last_event_at as ts
from graded
    {%- endif %}
