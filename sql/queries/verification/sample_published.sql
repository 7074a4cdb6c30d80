{# A published table's rows for the sample's requests or items, and what each adds to some `measures`. #}
select
    *
    {%- for measure in measures %},
    {{ rankwh.contribution(measure, 'numerator') }} as {{ rankwh.identifier('numerator of ' ~ measure.column) }},
    {{ rankwh.contribution(measure, 'denominator') }} as {{ rankwh.identifier('denominator of ' ~ measure.column) }}
    {%- endfor %}
from {{ table }}
where {{ rankwh.is_built('dt') }}
    {%- if table == 'daily_item_exposure' and not is_whole %}
    and item_id in (select item_id from sample_items)
    {%- elif not is_whole %}
    and {{ may_be_drawn }} and request_id in (select request_id from sample_impressions)
    {%- endif %}
