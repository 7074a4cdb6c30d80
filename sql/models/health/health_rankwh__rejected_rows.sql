-- A day on which a log has too many rejected rows, or any that tell of a wrong setting and not of a few bad rows.
-- `input` and `code` say which rows those are, so that the runner can name the first of them.
{{ rankwh.materialize('view') }}
{%- set limit = rankwh.setting('max_rejected') %}

with rejected as (
    select dt, input, code, count(*) as row_count
    from {{ ref('rankwh', 'rejected_rows') }} as rejected
    where {{ rankwh.is_built('dt') }} and {{ rankwh.has_own_day('rejected') }}
    group by dt, input, code
),

totals as (
    select dt, input, {{ rankwh.whole_sum('row_count') }} as total
    from {{ ref('rankwh', 'daily_quality_reasons') }}
    where {{ rankwh.is_built('dt') }}
    group by dt, input
),

counts as (
    select
        rejected.*,
        totals.total,
        cast(sum(rejected.row_count) over (partition by rejected.dt, rejected.input) as bigint) as of_any_code
    from rejected
    inner join totals on totals.dt = rejected.dt and totals.input = rejected.input
)

select distinct
    dt,
    input,
    {{ rankwh.text('null') }} as code,
    case when input = 'impressions' then 1 else 0 end as size,
    {{ rankwh.finding(
        "{} of {} rows of {} on {} were rejected, more than max_rejected (" ~ limit ~ ") allows.",
        "The table rejected_rows says why. Mend the log, or raise max_rejected to leave such rows out.",
        ['of_any_code', 'total', 'input', 'dt']
    ) }} as detail
from counts
where of_any_code > {{ limit }} * total
{%- for code, (fault, remedy) in {
    'position_too_low': ('have a position below first_position', 'If positions count from 0, set first_position to 0.'),
    'list_too_long': ('hold a list that is longer than the limit', 'Cut each list to what was shown.')
}.items() %}

union all

select dt, input, code, 2, {{ rankwh.finding('{} of {} {} ' ~ fault ~ '.', remedy, ['row_count', 'total', 'input']) }}
from counts
where code = '{{ code }}'
{%- endfor %}
