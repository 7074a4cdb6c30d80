{# A surface is a place where lists are shown, such as search or a widget. Without the setting `surfaces`, no
   relation has the column, and these macros add nothing. #}

{% macro has_surfaces() %}
{{ return(rankwh.setting('surfaces') is not none) }}
{% endmacro %}


{# The columns that say what served a request. #}
{% macro served_by() %}
{{ return((['surface'] if rankwh.has_surfaces() else []) + ['model']) }}
{% endmacro %}


{# The day and the surface, as a list of columns of the relation `alias`. No figure spans two of these. #}
{% macro by_day(alias=none) -%}
{%- set prefix = alias ~ '.' if alias else '' -%}
{{ prefix }}dt{{ ', ' ~ prefix ~ 'surface' if rankwh.has_surfaces() }}
{%- endmacro %}


{% macro by_model(alias=none) -%}
{{ rankwh.by_day(alias) }}, {{ alias ~ '.' if alias }}model
{%- endmacro %}


{% macro same_day(left, right) -%}
{{ left }}.dt = {{ right }}.dt{{ ' and ' ~ left ~ '.surface = ' ~ right ~ '.surface' if rankwh.has_surfaces() }}
{%- endmacro %}


{% macro same_model(left, right) -%}
{{ rankwh.same_day(left, right) }} and {{ left }}.model = {{ right }}.model
{%- endmacro %}


{# The surfaces that have their own `k` or `shuffled`, each with its value. #}
{% macro of_surfaces(key) %}
{% set values = {} %}
{% for name, own in (rankwh.setting('surfaces') or {}).items() if key in (own or {}) %}
    {% do values.update({name: own[key]}) %}
{% endfor %}
{{ return(values) }}
{% endmacro %}


{# The SQL that `choices` has for a row's `surface`, or `otherwise`. #}
{% macro for_surface(surface, choices, otherwise) -%}
{%- for name, sql in choices.items() -%}
{{ 'case ' ~ surface if loop.first }} when {{ rankwh.literal(name) }} then {{ sql }}
{%- endfor -%}
{{ ' else ' ~ otherwise ~ ' end' if choices else otherwise }}
{%- endmacro %}


{# A test that a row's model is not the one whose lists are shuffled on its surface. #}
{% macro is_ranked() -%}
{%- set models = {} -%}
{%- for name, model in rankwh.of_surfaces('shuffled').items() -%}
{%- do models.update({name: rankwh.literal(model or '')}) -%}
{%- endfor -%}
model <> {{ rankwh.for_surface('surface', models, rankwh.literal(rankwh.variable('shuffled') or '')) }}
{%- endmacro %}
