-- A number from 0 up to 1 that depends on its arguments and the seed alone, so threads cannot change a file.
create macro chance(key, stream) as (hash(key * 32 + stream + (getvariable('seed')::bigint << 56)) >> 11) / 2 ** 53;
create macro pick(key, stream, choices) as floor(chance(key, stream) * choices)::bigint;

-- A list holds no item twice, as each position has its own remainder. The fourth power makes a long tail.
create macro item_at(list, position, length, catalogue) as
    floor((chance(list * 131072 + position, 0) ** 2) ** 2 * greatest(catalogue // length, 1))::bigint * length
    + (position + pick(list, 1, length)) % length;
