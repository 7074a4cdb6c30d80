-- A day on which a log has too many rejected rows, or any position below first_position, which tells of a wrong setting.
-- The runner makes this check itself, as it can name the files and lines.
{{ rankwh.materialize('view') }}

with counts as (
    select
        dt,
        input,
        {{ rankwh.sum_if("outcome = 'rejected'", 'row_count') }} as rejected,
        {{ rankwh.sum_if("code = 'position_too_low'", 'row_count') }} as too_low,
        {{ rankwh.whole_sum('row_count') }} as total
    from {{ ref('rankwh', 'daily_quality_reasons') }}
    where {{ rankwh.is_built('dt') }}
    group by dt, input
)

select
    dt,
    0 as size,
    {{ rankwh.finding(
        "{} of {} rows of {} were rejected, more than max_rejected allows.",
        "The table rejected_rows says why. Mend the log, or raise max_rejected to leave such rows out.",
        ['rejected', 'total', 'input']
    ) }} as detail
from counts
where rejected > {{ rankwh.setting('max_rejected') }} * total

union all

select
    dt,
    1,
    {{ rankwh.finding(
        "{} of {} impressions have a position below first_position.",
        "If positions count from 0, set first_position to 0.",
        ['too_low', 'total']
    ) }}
from counts
where too_low > 0
