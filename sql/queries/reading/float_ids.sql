{# For each file and each of the `columns`, whether every id is written as a float: in its first lines or, if the `plain`
   files are known, in the whole of each other. A test on the row's number lets a scan skip the rest of a file. #}
select
    rankwh_file
    {%- for name in columns %},
    {%- set id, missing = rankwh.identifier(name), rankwh.missing_words('name' if ids[name] in ['item_id', 'query_id'] else 'id') %}
    bool_and(case when not array_contains({{ ('array(%s)' if rankwh.is_spark() else '[%s]') | format(missing) }}, {{ id }}) then {{ rankwh.is_float_text(id) }} end) as {{ id }}
    {%- endfor %}
from (
    select
        rankwh_file
        {%- for name in columns %},
        {{ rankwh.plain_text(rankwh.text(rankwh.identifier(name))) }} as {{ rankwh.identifier(name) }}
        {%- endfor %}
    from ({{ source }}) as source
    {%- if plain is none %}
    {{ 'limit 1000' if is_one_file else 'where rankwh_row < 1000' }}
    {%- elif plain %}
    where rankwh_file not in ({{ rankwh.literals(plain) }})
    {%- endif %}
) as ids
group by rankwh_file
