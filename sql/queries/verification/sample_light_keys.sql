{# The drawn ids, less the oversized ones. #}
select request_id, user_id
from sample_keys as drawn
where not exists (select 1 from sample_oversized as heavy where heavy.request_id = drawn.request_id)
    and not exists (select 1 from sample_oversized as heavy where heavy.user_id = drawn.user_id)
