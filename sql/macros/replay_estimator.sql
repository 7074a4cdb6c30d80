{# The estimator behind `rankwh replay` and the macro `replay`. It weights by inverse propensity: an item that earned
   something at a position looked at θ of the time would earn θ′ / θ times as much at one looked at θ′ of the time. #}

{# For each metric, what one moved item added to it as logged, and how much the move changes that. These read clicks,
   gain, revenue, position, new_position (null if the item is dropped), propensity and new_propensity. #}
{% macro replay_terms(k) %}
{% set change = '(coalesce(new_propensity, 0) / propensity - 1)' %}
{% set before, after = rankwh.discount_within(k, 'position'), rankwh.discount_within(k, 'new_position') %}
{{ return({
    'clicks': {'name': 'clicks', 'logged': 'clicks', 'change': 'clicks * ' ~ change},
    'dcg': {
        'name': 'dcg@' ~ k,
        'logged': 'gain / propensity * ' ~ before,
        'change': 'gain / propensity * (' ~ after ~ ' - ' ~ before ~ ')'
    },
    'revenue': {'name': 'revenue', 'logged': 'revenue', 'change': 'revenue * ' ~ change}
}) }}
{% endmacro %}


{% macro discount_within(k, position) -%}
case when {{ rankwh.is_within(k, position) }} then {{ rankwh.discount(position) }} else 0 end
{%- endmacro %}


{# One row per metric: its mean per request as logged and as replayed, and the standard error of the difference,
   clustered by user, for a curve that is taken as exact.

   `moves` has a row for each item that earned something: user_key, position, new_position, clicks, gain and revenue.
   `users` has user_key and, under each metric's key, the number of the user's requests that could measure it.
   `propensities` has position and propensity. #}
{% macro replay_totals(moves, users, propensities, k, metrics) -%}
{%- set terms = rankwh.replay_terms(k) -%}
with rankwh_weighted as (
    select moves.*, here.propensity, there.propensity as new_propensity
    from {{ moves }} as moves
    inner join {{ propensities }} as here on here.position = moves.position
    left join {{ propensities }} as there on there.position = moves.new_position
),

rankwh_by_user as (
    select
        user_key
        {%- for key in metrics %},
        sum({{ terms[key].logged }}) as logged_{{ key }},
        sum({{ terms[key].change }}) as change_{{ key }}
        {%- endfor %}
    from rankwh_weighted
    group by user_key
),

rankwh_users as (
    {%- for key in metrics %}
    {{- '\n    union all' if not loop.first }}
    select
        '{{ terms[key].name }}' as metric,
        {{ rankwh.double('users.' ~ key) }} as requests,
        coalesce(logged_{{ key }}, 0) as logged,
        coalesce(change_{{ key }}, 0) as change
    from {{ users }} as users
    left join rankwh_by_user as sums on sums.user_key = users.user_key
    where users.{{ key }} > 0
    {%- endfor %}
),

rankwh_sums as (
    select
        metric,
        sum(requests) as requests,
        count(*) as users,
        {{ rankwh.count_if('change <> 0') }} as changed_users,
        sum(logged) / sum(requests) as logged,
        sum(change) / sum(requests) as difference,
        sum(change * change) as change_squares,
        sum(change * requests) as products,
        sum(requests * requests) as request_squares
    from rankwh_users
    group by metric
)

select
    metric,
    logged,
    logged + difference as replayed,
    difference,
    -- Under the root is the sum over users of (change - difference × requests)², multiplied out.
    sqrt(
        greatest(change_squares - 2 * difference * products + difference * difference * request_squares, 0)
        * users / nullif(users - 1, 0)
    ) / requests as standard_error,
    cast(requests as bigint) as requests,
    changed_users
from rankwh_sums
{%- endmacro %}
