select
    *
    {%- for name in names %},
    nullif(url_decode(replace(regexp_extract(rankwh_file, '(^|/){{ name }}=([^/]*)/', 2), '+', '%2B')), '__HIVE_DEFAULT_PARTITION__') as {{ rankwh.identifier(name) }}
    {%- endfor %}
from ({{ source }}) as source
