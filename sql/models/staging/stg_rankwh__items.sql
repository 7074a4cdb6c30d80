-- One row per item of the catalogue. An item that is listed more than once keeps its first publication.
{{ rankwh.materialize('view') }}

with listed as (
    select
        {{ rankwh.text_column('items', 'item_id') }} as item_id,
        {{ rankwh.optional_text('items', 'title') }} as title,
        {%- for name, source in rankwh.attributes_in('items').items() %}
        {{ rankwh.attribute_column('items', source) }} as {{ name }},
        {%- endfor %}
        {{ rankwh.utc_column('items', 'published_at') }} as published_at
    from {{ rankwh.input('items') }}
)

select
    item_id,
    max({{ rankwh.bytewise('title') }}) as title,
    {%- for name in rankwh.attributes_in('items') %}
    {{ rankwh.greatest_attribute('items', name) }} as {{ name }},
    {%- endfor %}
    min(published_at) as published_at
from listed
where item_id is not null
group by item_id
