select
    * {{ 'except' if rankwh.is_spark() else 'exclude' }} ({% for name in columns %}{{ rankwh.identifier(name) }}{{ ', ' if not loop.last }}{% endfor %})
    {%- for name in columns %},
    {{ rankwh.text('to_json(' ~ rankwh.identifier(name) ~ ')') }} as {{ rankwh.identifier(name) }}
    {%- endfor %}
from ({{ source }}) as source
