-- One row per day, cut and kind of event, and per stretch in which its lists earned almost none. A stretch is measured
-- against the cut's other hours. A cut that is silent all day has no ticks, and is measured against the rest of its whole.
{{ rankwh.materialize('table') }}
{%- set series = ref('int_rankwh__cuts_by_tick') %}
{%- set columns = 'dt, cut, whole, shape, surface, model, dimension, segment, kind, is_usual' %}

with totals as (
    select {{ columns }}, sum(trials) as all_trials, sum(hits) as all_hits from {{ series }} group by {{ columns }}
),

cuts as (
    select totals.*, wholes.all_trials as whole_trials, wholes.all_hits as whole_hits
    from totals
    inner join totals as wholes on wholes.dt = totals.dt and wholes.kind = totals.kind and wholes.cut = totals.whole
),

stretches as (
    {{ rankwh.silent_stretches(series, ['dt', 'cut', 'kind']) | indent(4) }}
),

silences as (
    select cuts.*, first_tick, last_tick, trials, hits, all_trials - trials as other_trials, all_hits - hits as other_hits
    from stretches
    inner join cuts on cuts.dt = stretches.dt and cuts.cut = stretches.cut and cuts.kind = stretches.kind
    where shape = 0 or 50 * trials >= case when shape = 1 then all_trials else whole_trials end

    union all

    -- A ranker that breaks keeps some of its clicks, so this takes far less than the tenth that makes a tick silent.
    select cuts.*, null, null, all_trials, all_hits, whole_trials - all_trials, whole_hits - all_hits
    from cuts
    where (segment is null or 50 * all_trials >= whole_trials)
        and 40 * all_hits * (whole_trials - all_trials) <= (whole_hits - all_hits) * all_trials
        and {{ rankwh.is_beyond_chance('whole_hits - all_hits', 'all_trials', 'whole_trials') }}
),

-- Where clicks are few, so are purchases. Other kinds must therefore be missing from the lists that had the usual one.
usual as (
    select dt, cut, tick, max(hits) as hits from {{ series }} where is_usual group by dt, cut, tick
),

beside_usual as (
    select
        silences.dt,
        silences.cut,
        kind,
        coalesce(first_tick, 0) as start_tick,
        {{ rankwh.sum_if('usual.cut = silences.cut and coalesce(tick between first_tick and last_tick, true)', 'usual.hits') }} as usual_within,
        {{ rankwh.sum_if('usual.cut = case when first_tick is null then whole else silences.cut end', 'usual.hits') }} as usual_overall
    from usual
    inner join silences on silences.dt = usual.dt
    group by silences.dt, silences.cut, kind, coalesce(first_tick, 0)
)

-- One fault silences many cuts. The one that has lost the most names it best, and the whole day best of all.
select
    {%- for name in columns.split(', ') + ['first_tick', 'last_tick'] %}
    silences.{{ name }},
    {%- endfor %}
    {%- for name in ['trials', 'hits', 'other_trials', 'other_hits'] %}
    cast({{ name }} as bigint) as {{ name }},
    {%- endfor %}
    cast(floor(trials * other_hits / other_trials) as bigint) * case when shape = 0 then 100 else 10 end - shape as size
from silences
inner join beside_usual as beside
    on beside.dt = silences.dt and beside.cut = silences.cut and beside.kind = silences.kind and beside.start_tick = coalesce(first_tick, 0)
where is_usual or {{ rankwh.is_beyond_chance('other_hits', 'usual_within', 'usual_overall') }}
