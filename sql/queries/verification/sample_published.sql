{# A published table's rows that share a `key` with the sample's impressions, and what each adds to some `measures`. #}
select
    *
    {%- for measure in measures %},
    {{ rankwh.contribution(measure, 'numerator') }} as {{ rankwh.identifier('numerator of ' ~ measure.column) }},
    {{ rankwh.contribution(measure, 'denominator') }} as {{ rankwh.identifier('denominator of ' ~ measure.column) }}
    {%- endfor %}
from {{ table }}
where {{ rankwh.is_built('dt') }}
    {%- if not is_whole %}
    and {{ key }} in (select {{ key }} from sample_impressions)
    {%- endif %}
