{# Whether the table party has a grade for most of the judged items in a run's top `depth`. #}
select avg((party.item_id is not null)::integer) >= 0.5
from {{ lists }} as listed
left join party on party.query_id = listed.query_id::text and party.item_id = listed.item_id::text
where position <= {{ depth }} and is_judged and is_filled is not true and listed.query_id::text in (select query_id::text from {{ rated }})
