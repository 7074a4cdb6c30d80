{# The rows of `people` that have an id of the table `asked`, or that have no user and a device of such a user. #}
with devices as (
    select text from asked where not is_number(text)
    union
    select device_id from {{ people }} where user_id in (from asked) and is_value(device_id)
)

select
    dt,
    user_id,
    device_id,
    source = 'recommendation_metrics' and (user_id is null or user_id in (from asked)) as is_request
from {{ people }}
where user_id in (from asked) or device_id in (from devices)
