{# Sums by segment and user of what team a and team b each earned, among those who did something with their items. #}
{%- set amounts = {} %}
{%- for name in credits %}
{%- do amounts.update({'a_' ~ loop.index: 'a_' ~ loop.index, 'b_' ~ loop.index: 'b_' ~ loop.index}) %}
{%- endfor %}
{%- set team = rankwh.text(rankwh.identifier(attribute)) %}
with items as (
    select
        dt,
        request_id,
        {%- for name, credit in credits.items() %}
        sum({{ rankwh.double(rankwh.identifier(credit)) }} * ({{ team }} = {{ rankwh.literal(a) }})::integer) as a_{{ loop.index }},
        sum({{ rankwh.double(rankwh.identifier(credit)) }} * ({{ team }} = {{ rankwh.literal(b) }})::integer) as b_{{ loop.index }},
        {%- endfor %}
    from request_items
    where {{ team }} in ({{ rankwh.literals([a, b]) }}) and position is not null and {{ rankwh.is_among_days('dt', days) }}
    group by dt, request_id
),

credits as (
    select *
    from items
    inner join (select dt, request_id, user_id, {{ rankwh.identifier(by) if by else "''" }} as segment from recommendation_metrics)
        using (dt, request_id)
)

{{ rankwh.user_sums('credits', users, {'segment': 'segment'}, amounts) }}
