{# One row per item of the catalogue. An item listed more than once keeps its first publication. #}

select
    {{ rankwh.text('item_id') }} as item_id,
    min({{ rankwh.utc_column('items', 'published_at') }}) as published_at
from {{ rankwh.input('items') }}
where item_id is not null
group by {{ rankwh.text('item_id') }}
