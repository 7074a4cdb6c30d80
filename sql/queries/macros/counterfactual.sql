{# Positions and lengths from 32 on are rounded to one of 16 steps for each doubling, so that long lists make few pairs. #}
{% macro step_of(number) -%}
{%- set width = '(1 << greatest(cast(floor(log2(' ~ number ~ ')) as integer) - 4, 0))' -%}
cast({{ number }} // {{ width }} * {{ width }} + {{ width }} // 2 as integer)
{%- endmacro %}


{# What shows that a row of request_items was looked at: its click or, in logs without clicks, its grade. #}
{% macro is_noticed(has_clicks) -%}
{{ 'clicked' if has_clicks else 'behaviour_grade > 0' }}
{%- endmacro %}


{% macro is_model(models) -%}
model in ({{ rankwh.literals(models) }})
{%- endmacro %}


{# More columns of the view `impressions`: its dimensions and attributes, under the names that the team gave them.
   The attributes that are among the `numbers` become numbers. #}
{% macro named_facts(dimensions, numbers=[]) -%}
{%- for name in dimensions %}
{%- if name | lower != 'query' %}, dimension_{{ loop.index }} as {{ rankwh.identifier(name) }}{% endif %}
{%- endfor %}
{%- for name in rankwh.setting('attributes') -%}
, attribute_{{ loop.index }}{{ '::double' if name in numbers }} as {{ rankwh.identifier(name) }}
{%- endfor %}
{%- endmacro %}


{# What harvesting holds equal, as one number. #}
{% macro context_of(dimensions) -%}
hash(dt, query, {% for _ in dimensions %}dimension_{{ loop.index }}, {% endfor %}item_id)
{%- endmacro %}


{# What an item earned for each of its `looks`, as if it had had `prior` more that earned its query's `mean`. #}
{% macro smoothed(earned, prior) -%}
({{ earned }} + {{ prior }} * mean) / (looks + {{ prior }})
{%- endmacro %}


{# The bucket of a request's user. The hash is the same in every release of DuckDB, but slow, so filter the rows first. #}
{% macro bucket_of(buckets) -%}
cast(md5_number_lower(coalesce(user_id, dt || ' ' || request_id)) % {{ buckets }} as integer)
{%- endmacro %}
