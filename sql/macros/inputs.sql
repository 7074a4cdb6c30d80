{# The inputs of the daily models, and the columns that they turn out to have. #}

{# Whether an optional input is configured: events, items or judgments. #}
{% macro has_input(input) %}
{{ return(true if rankwh.variable(input, none) else false) }}
{% endmacro %}


{# An input's relation. dbt builds every model, so one that is not configured stands in with no rows. #}
{% macro input(name) -%}
{%- if rankwh.has_input(name) -%}
{{ rankwh.variable(name) }}
{%- elif name == 'impressions' and execute -%}
{{ exceptions.raise_compiler_error("rankwh: set the var `impressions` to the model that holds your impressions.") }}
{%- else -%}
(select '' as item_id, '' as event_type, '' as query limit 0) as nothing
{%- endif -%}
{%- endmacro %}


{# The names of an input's columns. The runner names them; in dbt the database is asked.
   While dbt only parses, the columns that bring other models in are assumed, so that it sees every ref(). #}
{% macro input_columns(input) %}
{% set names = rankwh.variable(input ~ '_columns', none) %}
{% if names is not none %}
    {{ return(names) }}
{% elif not rankwh.has_input(input) %}
    {{ return([]) }}
{% elif not execute %}
    {{ return(['request_id', 'user_id', 'device_id', 'click', 'title', 'published_at'] + rankwh.setting('attributes')) }}
{% endif %}
{{ return(rankwh.input_types(input) | list) }}
{% endmacro %}


{# The types of those columns, by name. They are known only in dbt: the runner's reader has given each its right type. #}
{% macro input_types(input) %}
{% if rankwh.variable(input ~ '_columns', none) is not none or not rankwh.has_input(input) or not execute %}
    {{ return({}) }}
{% elif input not in rankwh.answers() %}
    {% do rankwh.answers().update({input: rankwh.ask_types(rankwh.variable(input))}) %}
{% endif %}
{{ return(rankwh.answers()[input]) }}
{% endmacro %}


{# In a user's table, the columns that the runner's reader adds mean something else, so they are left out.
   dbt-trino and Fusion name every type of time alike, so for those the engine itself is asked. #}
{% macro ask_types(relation) %}
{% set types = {} %}
{% for column in get_column_schema_from_query('select * from ' ~ relation) if column.name | lower not in rankwh.reader_columns() %}
    {% do types.update({column.name | lower: column.dtype | lower}) %}
{% endfor %}
{% for name in ['ts', 'published_at'] if name in types %}
    {% set type = rankwh.spell('type_of', ['max(' ~ name ~ ')']) %}
    {% do types.update({name: run_query('select ' ~ type ~ ' as type from ' ~ relation ~ ' where false').rows[0][0] | lower}) %}
{% endfor %}
{{ return(types) }}
{% endmacro %}


{% macro is_instant(type) %}
{{ return(true if modules.re.search(rankwh.dialect().instant_types, type) else false) }}
{% endmacro %}


{# What a type holds, whichever engine names it. Any other type, such as a decimal with a scale, is a kind of its own. #}
{% macro kind_of_type(type) %}
{% for kind, pattern in {
    'text': 'char|text|string',
    'whole': '^u?(tiny|small|big|huge)?int(eger|[0-9]*)$|, ?0[)]$',
    'double': '^double|^float64$',
    'time': '^timestamp|^datetime'
}.items() if modules.re.search(pattern, type | lower) %}
    {{ return(kind) }}
{% endfor %}
{{ return(type | lower) }}
{% endmacro %}


{% macro is_fraction(type) %}
{{ return(true if modules.re.match('(?i)double|float|real|decimal|numeric|number', type) else false) }}
{% endmacro %}


{% macro has_column(input, name) %}
{% set columns = rankwh.input_columns(input) %}
{{ return(name in columns or name | lower in columns) }}
{% endmacro %}


{# An input's column, or null if the input lacks it. #}
{% macro optional(input, name) -%}
{{ name if rankwh.has_column(input, name) else 'null' }}
{%- endmacro %}


{# Whether any event is matched by this id: request_id or, for events without one, user_id.
   The runner has looked, and so spares the models a kind of matching that no event needs. #}
{% macro has_events_by(id) %}
{{ return(rankwh.has_column('events', id) and rankwh.variable('events_by_' ~ id, true)) }}
{% endmacro %}


{# The attributes that an input has, each with its column there. Like dimensions, they go by number. #}
{% macro attributes_in(input) %}
{% set attributes = {} %}
{% for name in rankwh.setting('attributes') %}
    {% do attributes.update({'attribute_' ~ loop.index: name} if rankwh.has_column(input, name) else {}) %}
{% endfor %}
{{ return(attributes) }}
{% endmacro %}


{# An item's nth attribute: that of its row in `shown`, or else that of its row in `catalogue`. #}
{% macro attribute(nth, shown, catalogue) -%}
{%- set column, values = 'attribute_' ~ nth, [] -%}
{%- for input, alias in [('impressions', shown), ('items', catalogue)] if column in rankwh.attributes_in(input) -%}
{%- do values.append(alias ~ '.' ~ column) -%}
{%- endfor -%}
{%- if not values and execute -%}
{{ exceptions.raise_compiler_error(
    "rankwh: neither the impressions nor the items have a column '" ~ rankwh.setting('attributes')[nth - 1]
    ~ "', which is listed in attributes. Add it to one of them, or take it off the list.") }}
{%- endif -%}
{{ values[0] if values | length == 1 else 'coalesce(' ~ values | join(', ') ~ ')' }}
{%- endmacro %}


{# The greatest of an attribute's values, where an item's rows disagree: an aggregate. #}
{% macro greatest_attribute(input, column) -%}
{%- set type = rankwh.input_types(input).get(rankwh.attributes_in(input)[column] | lower, '') -%}
{%- if 'bool' in type -%}
{{ rankwh.any_row(column) }}
{%- else -%}
max({{ rankwh.bytewise(column) if 'text' in type or 'char' in type else column }})
{%- endif -%}
{%- endmacro %}
