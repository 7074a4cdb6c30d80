{# Ids without their `.0`, in the files that `texts` has for each column. One that has lost digits is a problem:
   a float beyond its limit in `floats`, or a text as large as `exact` or with an exponent. #}
select
    * {{ 'except' if rankwh.is_spark() else 'exclude' }} (rankwh_problem{% for name in texts %}, {{ rankwh.identifier(name) }}{% endfor %}),
    {%- for name, files in texts.items() %}
    {%- set id = rankwh.plain_text(rankwh.text(rankwh.identifier(name))) %}
    case when rankwh_file in ({{ rankwh.literals(files) }}) then regexp_replace({{ id }}, '[.,]0$', '') else {{ id }} end as {{ rankwh.identifier(name) }},
    {%- endfor %}
    case
        when source.rankwh_problem is not null then source.rankwh_problem
        {%- for name, limit in floats.items() %}
        {%- set id = 'source.' ~ rankwh.identifier(name) %}
        when abs({{ id }}) >= {{ limit }} and not isnan({{ id }}) then 'rounded_{{ ids[name] }}'
        {%- endfor %}
        {%- for name, files in texts.items() %}
        {%- set id = rankwh.plain_text(rankwh.text('source.' ~ rankwh.identifier(name))) %}
        when rankwh_file in ({{ rankwh.literals(files) }}) and {{ rankwh.is_float_text(id) }}
            and (instr(lower({{ id }}), 'e') > 0 or abs(try_cast(replace({{ id }}, ',', '.') as double)) >= {{ exact }})
            then 'rounded_{{ ids[name] }}'
        {%- endfor %}
    end as rankwh_problem
from ({{ source }}) as source
