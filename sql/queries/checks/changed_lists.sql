{# The `days` on which what a `published` table says of the lists differs from what the logs say now.
   Equal rows cancel out. Each is hashed twice, as a hash of several values would let two rows swap one unseen. #}
{%- set of_requests = rankwh.by_model() ~ ', request_id, shown' %}
with published as (
    {{ published }}
),

{% if table == 'daily_item_exposure' -%}
catalogue as (
    select {{ 'item_id, title from stg_rankwh__items' if rankwh.has_input('items') else "'' as item_id, null as title" }}
)

select distinct dt
from published
left join catalogue on catalogue.item_id = published.item_id
where catalogue.title is distinct from {{ 'published.title' if 'title' in columns else 'null' }}
{%- else -%}
hashed as (
    {%- if table == 'shown_items' %}
    select dt, hash(hash(*columns(*))) as row_hash from ({{ shown_items }})
    union all
    select dt, hash(hash(*columns(*))) from published
    {%- else %}
    select dt, hash(hash({{ of_requests }})) as row_hash from int_rankwh__requests where problem is null
    union all
    select dt, hash(hash({{ of_requests }})) from published
    {%- endif %}
)

select dt
from hashed
where dt in ({% for day in days %}date '{{ day }}'{{ ', ' if not loop.last }}{% endfor %})
group by dt
having bit_xor(row_hash) <> 0
{%- endif %}
