{# The published links of the sample's devices. #}
select *
from user_devices
where {{ rankwh.is_built('dt') }}
    {%- if not is_whole %}
    and device_id in (
        {%- for log in rankwh.linking_logs() %}
        select device_id from sample_{{ log }}{{ ' union all' if not loop.last }}
        {%- endfor %}
    )
    {%- endif %}
