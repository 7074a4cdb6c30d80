{# Whether the judgments look like scores, and the run like judgments: fractions against fewer whole numbers. #}
select
    avg(case when grade = floor(grade) then 0 else 1 end) > 2 / 3
    and (select bool_and(score = floor(score) and abs(score) <= 10) from run)
    and count(*) > (select count(*) from run)
from judged
