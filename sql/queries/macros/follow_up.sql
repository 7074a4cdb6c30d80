{# The window in which a user is followed after their first day: see rankwh/decisions/window.py. #}

{% macro has_closed(first_day, window) -%}
{{ rankwh.is_among_days(first_day, window.first_days) }}
{%- endmacro %}


{# Whoever is first seen later cannot be followed yet, so later days need not be searched for first requests. #}
{% macro may_have_closed(day, window) -%}
{{ day }} <= date '{{ window.first_days[-1] }}'
{%- endmacro %}


{% macro is_return(day, first_day, window) -%}
{{ day }} - {{ first_day }} between {{ window.returns_from }} and {{ window.end }}
{%- endmacro %}


{# Requests in order of time. Ids may tell the model, so a tie goes by their hash.
   The two are joined into one number, because the least of those is found twice as fast as the least of pairs. #}
{% macro request_order(tie='hash(request_id)') -%}
cast(epoch_us(ts) as hugeint) * {{ 2 ** 64 }} + {{ tie }}
{%- endmacro %}
