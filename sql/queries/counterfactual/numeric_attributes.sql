{# For each attribute, whether all of its values are plain numbers. A code such as 007 is not. #}
select
    {%- for name in rankwh.setting('attributes') %}
    bool_and(regexp_full_match(attribute_{{ loop.index }}::text, '-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,2})?'))
        as {{ rankwh.identifier(name) }}{{ ',' if not loop.last }}
    {%- endfor %}
from impressions
