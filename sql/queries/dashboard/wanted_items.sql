{# The items that were relevant most often among the selected requests, and where they stood. #}
select item_id, count(*) as lists, count(position) as shown, avg(grade) as grade, avg(position) as position
from request_items
where grade > 0
group by item_id
order by sum(grade) desc, item_id
limit {{ most }}
