{# The requests, and whether each skips a position. A first page with gaps has fewer items than positions. #}
{%- if has_gaps %}
select
    requests.* replace (coalesce(items, 0) as shown),
    {{ rankwh.bucket_of(buckets) }} as bucket,
    coalesce(last_position > items, false) as has_gaps
from requests
left join (select dt, request_id, count(*) as items, max(position) as last_position from shown_items group by all)
    using (dt, request_id)
{%- else %}
select *, {{ rankwh.bucket_of(buckets) }} as bucket, false as has_gaps from requests
{%- endif %}
