{# The judgments of the sample's queries, as the mean over their raters. Without a grade column, each has grade 1. #}
select query, item_id, avg(grade) as grade
from (
    select distinct
        query,
        item_id,
        {{ 'rater' if 'rater' in columns.judgments else "''" }} as rater,
        {{ rankwh.double('grade' if 'grade' in columns.judgments else 1) }} as grade
    from source_judgments
    where query in (select query from sample_impressions)
) as rated
group by query, item_id
