{# The published requests of the sample's people, from which the reference makes their sessions.
   Someone with over `most` requests is left out. #}
{%- set person = 'coalesce(' ~ ids | join(', ') ~ ', null)' %}
with requests as (
    select {{ rankwh.by_day() }}, request_id, {{ ids | join(', ') }}, ts, relevant{{ ', query as query' if 'query' in rankwh.request_facts().values() | map('lower') }}, {{ person }} as person
    from recommendation_metrics
    where {{ rankwh.is_built('dt') }}
),

drawn as (
    select *, count(*) over (partition by person) as own_requests
    from requests
    where person in (select person from requests where request_id in (select request_id from sample_impressions))
)

select * from drawn where own_requests <= {{ most }}
