select 1 from {{ view }} where {{ rankwh.identifier(field.name) }} in ({{ rankwh.missing_words(field.type) }}) limit 1
