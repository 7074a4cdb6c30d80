{# A log as the staging models read it: every row has a day. #}
select {% for column in columns %}{{ rankwh.identifier(column) }}, {% endfor %}day
from dated_{{ name }}
{%- if has_undated %}
where ts is not null

union all

select
    {%- for column in columns %}
    {{ {'ts': 'borrowed_ts', 'problem': "coalesce(problem, 'no_ts')"}.get(column) or rankwh.identifier(column) }},
    {%- endfor %}
    {{ rankwh.local_day('borrowed_ts') }}
from undated_{{ name }}
{%- endif %}
