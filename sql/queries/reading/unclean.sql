{# The names of the fields in which some text is not yet what it means. #}
{%- for field in fields %}
{%- set text = rankwh.identifier(field.name) %}
(
    select {{ rankwh.literal(field.name) }} as name
    from {{ view }}
    where case when {{ rankwh.may_be_unclean(text, field.type, is_trimmed) }} then {{ text }} is distinct from {{ rankwh.clean_text(text, field.type) }} end
    limit 1
){{ ' union all' if not loop.last }}
{%- endfor %}
