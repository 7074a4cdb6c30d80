{# The requests, and whether each skips a position. A first page with gaps has fewer items than positions.
   Only the error of a measured curve needs buckets. #}
{%- set bucket = rankwh.bucket_of(buckets) if is_measured else 0 %}
{%- if has_gaps %}
select
    requests.* replace (coalesce(items, 0) as shown),
    {{ bucket }} as bucket,
    coalesce(last_position > items, false) as has_gaps
from requests
left join (select dt, request_id, count(*) as items, max(position) as last_position from shown_items group by all)
    using (dt, request_id)
{%- else %}
select *, {{ bucket }} as bucket, false as has_gaps from requests
{%- endif %}
