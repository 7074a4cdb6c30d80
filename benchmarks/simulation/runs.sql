-- A run and its judgments. Each query has two candidates that the run misses, and at least one that is relevant.
create view candidates as
select
    query_id,
    position,
    query_id * 131072 + position as slot,
    item_at(query_id, position, getvariable('length') + 2, 1000000) as item_id
from (
    select query_id, unnest(range(1, getvariable('length') + 3))::integer as position
    from range(getvariable('queries')) as numbers (query_id)
);

create view run as
select query_id, item_id, position from candidates where position <= getvariable('length');

create view judgments as
select query_id, item_id, (1 + pick(slot, 2, 3))::integer as grade
from candidates
where
    chance(slot, 3) < getvariable('relevant_share')
    or position = 1 + floor(chance(query_id, 4) ** 3 * (getvariable('length') + 2));

-- No two scores tie, even as 32-bit floats, so every tool sees the same order.
create view trec_run as
select
    query_id,
    'Q0',
    'D' || item_id,
    position,
    round((getvariable('length') - position + chance(item_id, 5) / 2) / 100, 6)::decimal(12, 6),
    'simulated'
from run;

create view trec_judgments as
select query_id, 0, 'D' || item_id, grade from judgments;
