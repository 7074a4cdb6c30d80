{# The showings that an event may credit, or that have an outcome in their own row, each once or more.
   Most showings are neither, and stop here; a few of those slip through, and earn nothing. #}
{%- set showings, impressions = ref('int_rankwh__showings'), ref('int_rankwh__impressions') -%}
{%- set outcomes = rankwh.row_outcomes() -%}
{#- An impression may come an hour after an event that `may_credit`, and still compete for it. -#}
{%- set last_hour = rankwh.setting('attribution_hours') + 2 -%}
{%- set pair = rankwh.hash_of(['user_id', 'item_id']) %}

select shown.*
from {{ showings }} as shown
where {% if not outcomes %}false{% else %}exists (
    select 1 from {{ impressions }} as acted
    where acted.request_id = shown.request_id
        and acted.item_id = shown.item_id
        and ({% for outcome in outcomes %}acted.{{ outcome }} <> 0{{ ' or ' if not loop.last }}{% endfor %})
){% endif %}
{%- if rankwh.has_events_by('request_id') %}

union all

select shown.*
from {{ showings }} as shown
left join {{ ref('int_rankwh__named_items') }} as named on named.request = {{ rankwh.hash_of(['request_id']) }}
where {{ rankwh.is_logged(first=rankwh.first_day() ~ ' - ' ~ rankwh.reach().before, after=last_hour) }}
    and coalesce({{ rankwh.member(rankwh.low_half('code'), 'lows') }} & {{ rankwh.member(rankwh.high_half('code'), 'highs') }}, 0) = 1
{%- endif %}
{%- if rankwh.has_events_by('user_id') %}

union all

select shown.*
from {{ showings }} as shown
where {{ pair }} in (select distinct {{ pair }} from {{ ref('int_rankwh__events') }} where request_id is null)
{%- endif %}
