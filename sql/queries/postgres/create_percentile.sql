{# percentile(x, p), interpolating as in Hive and Spark. It hands its values to percentile_cont.

   The state is [p, block, values…]. PostgreSQL copies an aggregate's state for every row, so one
   growing array would take quadratic time, and the kind of state that avoids this needs a superuser.
   Full blocks are therefore set aside in settings that last for the transaction, which a read-only
   role may do. `block` is the number of the one set aside before, or 0. #}
create or replace function rankwh_percentile_add(state double precision[], x double precision, p double precision)
returns double precision[] language plpgsql strict as $$
declare
    block integer;
begin
    if cardinality(state) = 0 then
        return array[p, 0, x];
    elsif cardinality(state) < 2048 then
        return state || array[x];  -- Joining arrays is one memcpy; appending unpacks every value.
    end if;
    block := coalesce(nullif(current_setting('rankwh.blocks', true), ''), '0')::integer + 1;
    perform set_config('rankwh.blocks', block::text, true), set_config('rankwh.block_' || block, state::text, true);
    return array[p, block, x];
end
$$;

create or replace function rankwh_percentile_result(state double precision[])
returns double precision language sql strict as $$
    with recursive blocks (block) as (
        select state
        union all
        select current_setting('rankwh.block_' || block[2]::integer)::double precision[] from blocks where block[2] > 0
    )
    select percentile_cont(state[1]) within group (order by x) from blocks, unnest(block[3:]) as x
$$;

create aggregate percentile(double precision, double precision) (
    sfunc = rankwh_percentile_add,
    stype = double precision[],
    finalfunc = rankwh_percentile_result,
    initcond = '{}'
);

comment on aggregate percentile(double precision, double precision) is {{ rankwh.literal('The exact percentile, interpolated. ' ~ mark) }};
