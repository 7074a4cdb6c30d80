{# One row per request that names its one user on some of its rows only, as when someone signs in between pages. #}
{{ config(materialized='table') }}
{%- set impressions = ref('int_rankwh__impressions') %}

select dt, request_id, min(user_id) as user_id
from {{ impressions }}
where user_id is not null
    and request_id in (select distinct request_id from {{ impressions }} where user_id is null)
group by dt, request_id
having min(user_id) = max(user_id)
