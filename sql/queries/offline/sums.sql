{# Each measure's sum over the queries, compensated so that the order of the rows hardly matters. #}
select
    {{- ' ' ~ by ~ ',' if by }}
    {%- for measure in measures %}
    coalesce(fsum({{ rankwh.identifier(measure.column) }}), 0){{ ',' if not loop.last }}
    {%- endfor %}
from {{ scores }}
{{ 'group by ' ~ by if by }}
