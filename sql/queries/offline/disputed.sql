{# The pairs whose raters are furthest apart; of two that are as far, the one whose grades vary more. #}
select
    query_id,
    item_id,
    min(grade) as lowest_grade,
    max(grade) as highest_grade,
    string_agg(rater || ': ' || printf('%g', grade), ', ' order by grade, rater) as raters
from rated
group by query_id, item_id
having min(grade) < max(grade)
order by max(grade) - min(grade) desc, round(var_pop(grade), 9) desc, query_id, item_id
limit {{ most }}
