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


{# One row per person who earned something: what they added to each metric as logged, and how much the moves change that.
   `moves` has a row for each item that earned something: person, position, new_position, clicks, gain and revenue.
   `propensities` has position and propensity. Any `keys` are more columns of the moves to group by. #}
{% macro replay_sums(moves, propensities, k, metrics, keys=[]) -%}
{%- set terms = rankwh.replay_terms(k) -%}
select
    {{ (keys + ['person']) | join(', ') }}
    {%- for key in metrics %},
    {{ rankwh.double('sum(' ~ terms[key].logged ~ ')') }} as logged_{{ key }},
    {{ rankwh.double('sum(' ~ terms[key].change ~ ')') }} as change_{{ key }}
    {%- endfor %}
from (
    select moves.*, here.propensity, there.propensity as new_propensity
    from {{ moves }} as moves
    inner join {{ propensities }} as here on here.position = moves.position
    left join {{ propensities }} as there on there.position = moves.new_position
) as weighted
group by {{ (keys + ['person']) | join(', ') }}
{%- endmacro %}


{# One row per metric: its mean per request as logged, the difference, and the standard error of that. No Python runs
   under dbt, so this is the formula of rankwh/statistics/estimator.py for one side, and a test holds the two equal.
   `sums` is replay_sums, and `users` has each person's `requests`. #}
{% macro replay_totals(sums, users, k, metrics) -%}
{%- set terms = rankwh.replay_terms(k) -%}
select
    metric,
    sum(logged) / max(all_requests) as logged,
    max(all_change / all_requests) as difference,
    sqrt(sum(power(change - requests * all_change / all_requests, 2) / nullif(1 - requests / all_requests, 0)))
        / max(all_requests) as standard_error,
    cast(max(all_requests) as bigint) as requests
from (
    select *, sum(requests) over (partition by metric) as all_requests, sum(change) over (partition by metric) as all_change
    from (
        select
            metric,
            {%- for name in ['logged', 'change'] %}
            coalesce(case metric{% for key in metrics %} when '{{ terms[key].name }}' then {{ name }}_{{ key }}{% endfor %} end, 0) as {{ name }},
            {%- endfor %}
            {{ rankwh.double('users.requests') }} as requests
        from {{ users }} as users
        left join {{ sums }} as sums on sums.person = users.person
        cross join ({% for key in metrics %}{{ ' union all ' if not loop.first }}select '{{ terms[key].name }}' as metric{% endfor %}) as metrics
    ) as by_user
) as with_totals
group by metric
{%- endmacro %}
