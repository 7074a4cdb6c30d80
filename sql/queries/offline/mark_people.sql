{# In people's queries, an item with only the model's label `is_filled`, and one with people's is judged. #}
update {{ lists }} as lists
set is_filled = lists.is_judged and not marks.by_people, is_judged = lists.is_judged or marks.by_people
from (
    select listed.rowid as row, people.item_id is not null as by_people
    from {{ lists }} as listed
    left join people on people.query_id = listed.query_id::text and people.item_id = listed.item_id::text
    where listed.query_id::text in (select query_id from people)
) as marks
where lists.rowid = marks.row
