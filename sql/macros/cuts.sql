{# A cut of a day is some of its lists: those of a surface, a model or a segment, or all of them. In the health
   checks it has the columns surface, model, dimension and segment, each null where the cut takes any.
   Dimensions go by number. #}

{# The kinds of cut that these logs have, from the widest to the narrowest, each with the columns that it fixes. #}
{% macro cut_shapes() %}
{% set surface = ['surface'] if rankwh.has_surfaces() else [] %}
{% set has_models, has_segments = rankwh.has_column('impressions', 'model'), rankwh.setting('dimensions') %}
{% set shapes = {0: []} %}
{% do shapes.update({1: surface} if surface else {}) %}
{% do shapes.update({2: surface + ['model']} if has_models else {}) %}
{% do shapes.update({3: surface + ['dimension', 'segment']} if has_segments else {}) %}
{% do shapes.update({4: surface + ['model', 'dimension', 'segment']} if has_models and has_segments else {}) %}
{{ return(shapes) }}
{% endmacro %}


{# A relation of one column, with a row for each of some numbers. #}
{% macro numbers(name, values) -%}
({% for value in values %}select {{ value }}{{ ' as ' ~ name if loop.first }}{{ ' union all ' if not loop.last }}{% endfor %})
{%- endmacro %}


{# A request's value of the dimension that has this number. #}
{% macro segment_of(request, dimension) -%}
{%- for _ in rankwh.setting('dimensions') -%}
{{ 'case ' ~ dimension if loop.first }} when {{ loop.index }} then {{ request }}.dimension_{{ loop.index }}{{ ' end' if loop.last }}
{%- else -%}
{{ rankwh.text('null') }}
{%- endfor -%}
{%- endmacro %}


{% macro is_in_cut(request, cut) -%}
{%- for name in rankwh.served_by() -%}
({{ cut }}.{{ name }} is null or {{ cut }}.{{ name }} = {{ request }}.{{ name }}) and {% endfor -%}
({{ cut }}.segment is null or {{ cut }}.segment = coalesce({{ rankwh.segment_of(request, cut ~ '.dimension') }}, '(none)'))
{%- endmacro %}


{# The words that follow "lists", such as " of model 'B' with platform 'ios'". They are empty for the whole day,
   and different for each cut, so they are its key too. #}
{% macro cut_in_words(columns=['surface', 'model', 'segment']) -%}
{%- set quote, dimension = rankwh.literal("'"), namespace(sql=rankwh.text('null')) -%}
{%- for name in rankwh.setting('dimensions') -%}
{%- set dimension.sql = ('case dimension' if loop.first else dimension.sql) ~ ' when ' ~ loop.index ~ ' then '
    ~ rankwh.literal(' with ' ~ name ~ ' ') ~ (' end' if loop.last else '') -%}
{%- endfor -%}
{%- for column, words in {'model': "' of model '", 'segment': dimension.sql, 'surface': "' on surface '"}.items() if column in columns -%}
coalesce({{ words }} || {{ quote }} || {{ column }} || {{ quote }}, ''){{ ' || ' if not loop.last }}
{%- endfor -%}
{%- endmacro %}
