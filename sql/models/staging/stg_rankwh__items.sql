{# One row per item of the catalogue. An item listed more than once keeps its first publication. #}

select
    {{ rankwh.text('item_id') }} as item_id,
    min(cast({{ rankwh.optional('items', 'published_at') }} as timestamp)) as published_at
from {{ var('items') }}
where item_id is not null
group by {{ rankwh.text('item_id') }}
