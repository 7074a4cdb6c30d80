{# A row with no time, or with one outside the `bounds`. Parquet's statistics answer this for a sound log. #}
select 1 as found
from ({{ source }}) as typed
where ts is null or ts < timestamp '{{ bounds[0] }}' or ts > timestamp '{{ bounds[1] }}'
limit 1
