{# The names of the fields in which some text is not yet what it means. If it `is_trimmed`, ASCII text has no spaces to lose. #}
{%- for field in fields %}
{%- set text = rankwh.identifier(field.name) %}
{%- set is_not_ascii = 'strlen(' ~ text ~ ') <> length(' ~ text ~ ')' %}
{%- set is_doubtful = 'true' if rankwh.is_spark() else is_not_ascii if is_trimmed else rankwh.spell('may_have_spaces', [text]) %}
(
    select {{ rankwh.literal(field.name) }} as name
    from {{ view }}
    where case
        when {{ text }} in ({{ rankwh.missing_words(field.type) }}) then true
        when {{ is_doubtful }} then {{ text }} <> {{ rankwh.plain_text(text) }}
    end
    limit 1
){{ ' union all' if not loop.last }}
{%- endfor %}
