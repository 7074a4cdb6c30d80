{# The rows of daily_attribute_exposure for one attribute, at the values that the sample may have. #}
select *
from daily_attribute_exposure
where {{ rankwh.is_built('dt') }} and attribute = {{ rankwh.literal(name) }}
    {%- if not is_whole %}
    and (
        value is null
        {%- for input, sample in [('impressions', 'sample_impressions'), ('items', 'sample_catalogue')] if name in columns.get(input, []) %}
        or value in (select {{ rankwh.text(rankwh.identifier(name)) }} from {{ sample }})
        {%- endfor %}
    )
    {%- endif %}
