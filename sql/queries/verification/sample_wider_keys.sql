{# The sample's keys, and every other user and device that its rows name. #}
select * from sample_keys
{%- for name in ['impressions', 'events'] if name in columns %}
union
select {{ rankwh.sample_ids(columns[name] | reject('eq', 'request_id') | list) }} from sample_{{ name }}
{%- endfor %}
