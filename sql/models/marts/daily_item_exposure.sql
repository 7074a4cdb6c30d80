-- One row per day, model and item shown. `sampled_impressions` counts them in a sample that gives the day's
-- models equal volume: each keeps its requests, in the order of their ids' MD5, until it has shown as many items
-- as the smallest model. A model with under 1,000 impressions and under 1% of the largest one's sets no volume,
-- and nor does the one whose lists are shuffled to measure position bias, which is kept small on purpose.
{{ rankwh.materialize('daily') }}

with models as (
    select {{ rankwh.by_model() }}, sum(shown) as impressions, max(sum(shown)) over (partition by {{ rankwh.by_day() }}) as largest
    from {{ ref('int_rankwh__requests') }}
    where problem is null and shown > 0
    group by {{ rankwh.by_model() }}
),

volumes as (
    select {{ rankwh.by_day() }}, min(impressions) as volume
    from models
    where (impressions >= 1000 or impressions * 100 >= largest) and {{ rankwh.is_ranked() }}
    group by {{ rankwh.by_day() }}
),

drawn as (
    select
        requests.dt,
        requests.request_id,
        volumes.volume,
        sum(requests.shown) over (
            partition by {{ rankwh.by_model('requests') }}
            order by {{ rankwh.bytewise(rankwh.md5('requests.request_id')) }}
            rows unbounded preceding
        ) - requests.shown as shown_before
    from {{ ref('int_rankwh__requests') }} as requests
    inner join models on {{ rankwh.same_model('models', 'requests') }}
    inner join volumes on {{ rankwh.same_day('volumes', 'requests') }} and volumes.volume < models.impressions
    where requests.problem is null and requests.shown > 0
),

surplus as (
    select dt, request_id from drawn where shown_before >= volume
),

counted as (
    select
        {{ rankwh.by_model('shown') }},
        shown.item_id,
        count(*) as impressions,
        count(*) - count(surplus.dt) as sampled_impressions
    from {{ ref('int_rankwh__accepted_impressions') }} as shown
    left join surplus on surplus.request_id = shown.request_id and surplus.dt = shown.dt
    group by {{ rankwh.by_model('shown') }}, shown.item_id
)

{% if rankwh.has_column('items', 'title') -%}
select counted.*, catalogue.title
from counted
left join {{ ref('stg_rankwh__items') }} as catalogue on catalogue.item_id = counted.item_id
{%- else -%}
select * from counted
{%- endif %}
