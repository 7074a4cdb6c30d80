{# With its id and its time, what tells a page from the others. Trackers send pages in batches that share a time,
   so those that have no positions to put them in order are told apart by their lines. #}
{% macro page_part() -%}
coalesce(case when paged.position is null then paged.line end, 0)
{%- endmacro %}
