{# One row per day and kind, which is 'impression' or a type of event: the last time that counts. #}
select cast(dt as date) as dt, kind, cast(until as timestamp) as until
from (
    values
    {%- for day, kind, until in cutoffs %}
        ('{{ day }}', {{ rankwh.literal(kind) }}, '{{ until }}'),
    {%- endfor %}
) as cutoffs (dt, kind, until)
