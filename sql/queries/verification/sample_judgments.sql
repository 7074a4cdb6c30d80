{# The judgments of the sample's queries. Without a grade column, every judged item has grade 1. #}
select query, item_id, {{ rankwh.double('max(grade)' if 'grade' in columns.judgments else 1) }} as grade
from source_judgments
where query in (select query from sample_impressions)
group by query, item_id
