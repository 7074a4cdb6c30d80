{# The devices of forgotten users among some `people`, where they are not forgotten yet. #}
with pairs as (
    select distinct user_id, device_id from {{ people }} where user_id is not null and is_value(device_id)
)

select distinct device_id, len(words_of(device_id))
from pairs
where is_forgotten_user(user_id) and not is_forgotten_device(device_id)
