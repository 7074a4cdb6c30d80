{# weighted_ap in which an item weighs 0.5^(age / half_life).
   Age, in hours, counts back from the list's newest relevant item. #}
{% macro decayed_ap(k=none, rel=none, norm='best', half_life=none) -%}
{{ rankwh.weighted_ap(k, rel, norm, weight=rankwh.variant('decay', rel, half_life)) }}
{%- endmacro %}


{# The cap of 500 half-lives keeps an old item's weight above 0: PostgreSQL refuses to underflow. #}
{% macro decay(list, rel=none, half_life=none) -%}
{%- set seconds = (half_life or rankwh.about_decayed_ap().options.half_life) * 3600 -%}
{%- set time = rankwh.epoch_seconds('ts') -%}
{%- set newest = 'max(case when ' ~ rankwh.is_relevant(rel) ~ ' then ' ~ time ~ ' end) over (partition by ' ~ list ~ ')' -%}
case when {{ rankwh.is_relevant(rel) }} and ts is not null
            then power({{ rankwh.double(0.5) }}, least(({{ newest }} - {{ time }}) / {{ seconds }}, 500))
        end
{%- endmacro %}


{% macro about_decayed_ap() %}
{{ return({
    'text': 'Average precision in which newer items weigh more.',
    'options': {'rel': none, 'norm': ['best', 'none'], 'half_life': 24},
    'windows': ['decay'],
    'reads': ['ts'],
    'aliases': ['time_decayed_ap']
}) }}
{% endmacro %}
