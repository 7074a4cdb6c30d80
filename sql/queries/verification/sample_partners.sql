{# The links of which the sample has only one id so far, as rows for sample_keys. #}
select {{ rankwh.text('null') }} as request_id, links.user_id, links.device_id
from sample_links as links
left join (select distinct user_id from sample_keys) as users on users.user_id = links.user_id
left join (select distinct device_id from sample_keys) as devices on devices.device_id = links.device_id
where (users.user_id is null) <> (devices.device_id is null)
