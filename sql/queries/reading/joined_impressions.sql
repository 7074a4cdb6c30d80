{# Impressions under the id of their list's first page. The items of a page without positions follow those before it. #}
select
    {%- for column in columns %}
    {%- if column == 'request_id' %}
    coalesce(pages.joined_id, paged.request_id) as request_id
    {%- elif column == 'position' %}
    coalesce(
        paged.position,
        case when paged.page_of is not null then cast(coalesce(pages.shown_before, 0) + paged.rankwh_nth + {{ first_position - 1 }} as integer) end
    ) as position
    {%- else %}
    paged.{{ rankwh.identifier(column) }}
    {%- endif %}{{ ',' if not loop.last }}
    {%- endfor %}
from paged_impressions as paged
left join pages
    on pages.page_id = paged.request_id and pages.page_ts = paged.ts and pages.part = {{ rankwh.page_part() }}
