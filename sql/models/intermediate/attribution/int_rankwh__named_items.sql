{# One row per hash of a request id that events name, with the halves of their items' codes as two sets.
   A request's impressions are logged together, so one look-up here serves them all. #}
{%- set columns = rankwh.hash_of(['request_id']) ~ ' as request, ' ~ rankwh.item_code('item_id') ~ ' as code' %}

select
    request,
    {{ rankwh.set_of(rankwh.low_half('code')) }} as lows,
    {{ rankwh.set_of(rankwh.high_half('code')) }} as highs
from (
    select {{ columns }} from {{ ref('int_rankwh__own_events') }}
    union all
    select {{ columns }} from {{ ref('int_rankwh__merged_events') }}
) as events
group by request
