-- One row per day, cut, kind of event and tick: the lists shown (`trials`), those of them that earned such an event
-- (`hits`), and the cut's lists whose first one came in this tick (`arrivals`). macros/cuts.sql says what a cut is.
{{ rankwh.materialize('table') }}
{%- set shapes = rankwh.cut_shapes() %}
{%- set dimensions = range(1, rankwh.setting('dimensions') | length + 1) | list %}
{%- set each_dimension = rankwh.numbers('dimension', dimensions or [1]) %}
{%- set segment = rankwh.segment_of('lists', 'dimensions.dimension') %}

with lists as (
    select
        request_key,
        dt,
        {{ 'surface' if rankwh.has_surfaces() else rankwh.text("''") }} as surface,
        model,
        {%- for nth in dimensions %}
        dimension_{{ nth }},
        {%- endfor %}
        {{ rankwh.tick('ts') }} as tick
    from {{ ref('int_rankwh__requests') }}
    where problem is null and shown > 0
),

earned as (
    select request_key, event_type, {{ rankwh.tick('min(ts)') }} as arrival
    from {{ ref('int_rankwh__credits') }}
    where request_key is not null
    group by request_key, event_type
),

-- Each list, and the same again for each type of event that it earned.
moments as (
    select *, {{ rankwh.text('null') }} as event_type, cast(null as bigint) as arrival from lists
    union all
    select lists.*, earned.event_type, earned.arrival from lists inner join earned on earned.request_key = lists.request_key
),

-- A dimension may have millions of values, of which at most fifty are large enough to judge.
segments as (
    select dt, surface, dimension, segment, count(*) as size, sum(count(*)) over (partition by dt, surface, dimension) as total
    from (
        select dt, surface, dimension, {{ segment }} as segment from lists cross join {{ each_dimension }} as dimensions
    ) as placed
    where segment is not null
    group by dt, surface, dimension, segment
),

cells as (
    select lists.dt, lists.surface, model, dimensions.dimension, large.segment, event_type, tick, arrival, count(*) as size
    from moments as lists
    cross join {{ each_dimension }} as dimensions
    left join (select * from segments where 50 * size >= total) as large
        on large.dt = lists.dt and large.surface = lists.surface and large.dimension = dimensions.dimension and large.segment = {{ segment }}
    group by lists.dt, lists.surface, model, dimensions.dimension, large.segment, event_type, tick, arrival
),

-- A part of a site may well do without a lesser signal, so only the whole day is held to those.
kinds as (
    select
        dt,
        event_type as kind,
        event_type = 'click' or sum(credits) = max(sum(credits)) over (partition by dt) as is_usual
    from {{ ref('int_rankwh__credits_by_tick') }}
    where shown_tick is not null
    group by dt, event_type
),

spread as (
    select
        cells.dt,
        shape,
        {%- for column in ['surface', 'model', 'dimension', 'segment'] %}
        case when shape in (-1{% for shape, fixed in shapes.items() if column in fixed %}, {{ shape }}{% endfor %}) then {{ column }} end as {{ column }},
        {%- endfor %}
        kind,
        is_usual,
        case when is_arrival = 1 then arrival else tick end as tick,
        case when event_type is null then size else 0 end as trials,
        case when event_type is null then 0 else size * (1 - is_arrival) end as hits,
        size * is_arrival as arrivals
    from cells
    inner join kinds on kinds.dt = cells.dt
    cross join {{ rankwh.numbers('shape', shapes) }} as shapes
    cross join {{ rankwh.numbers('is_arrival', [0, 1]) }} as sides
    where case when event_type is null then is_arrival = 0 else event_type = kind end
        and case when shape < 3 then dimension = 1 else segment is not null end
        and (shape = 0 or is_usual or kind = 'purchase')
)

select
    dt,
    {{ rankwh.cut_in_words() }} as cut,
    -- The cut that this one is a part of: its surface, or else the whole day.
    case when shape > 1 then {{ rankwh.cut_in_words(['surface']) }} else '' end as whole,
    shape,
    surface,
    model,
    dimension,
    segment,
    kind,
    is_usual,
    tick,
    {%- for name in ['trials', 'hits', 'arrivals'] %}
    {{ rankwh.double('sum(' ~ name ~ ')') }} as {{ name }}{{ ',' if not loop.last }}
    {%- endfor %}
from spread
group by dt, shape, surface, model, dimension, segment, kind, is_usual, tick
having sum(spread.trials) > 0
