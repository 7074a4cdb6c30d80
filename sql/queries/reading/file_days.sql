select file, day, count(*) as row_count
from (select file, {{ rankwh.local_day('ts') }} as day from ({{ source }}) as typed where ts is not null) as dated
group by file, day
