{# The most usual value of each attribute among the rows of item_impressions.sql. #}
{%- for name in known %}
{{ 'union all' if not loop.first }}
select {{ rankwh.literal(name) }} as attribute, mode(attribute_{{ loop.index }}) as value from impressions
{%- endfor %}
