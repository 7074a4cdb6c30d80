-- The id 0 or -1, where it far outnumbers every other user or device, and events are matched by it.
-- It may be a real one, so the settings must say.
{{ rankwh.materialize('view') }}
{%- set requests, credits = ref('int_rankwh__requests'), ref('int_rankwh__credits') %}
{%- for id in rankwh.person_ids() %}
{%- set who = id | replace('_id', '') %}
{{ '\nunion all\n' if not loop.first }}
select
    dt,
    made as size,
    {{ rankwh.finding(
        "the " ~ who ~ " id '{}' made {} requests, and no other " ~ who ~ " more than {}, so strangers' events would be credited to each other's lists.",
        'If it stands for visitors who are not signed in, list it, as in anonymous_users = ["0"]. If it is a real ' ~ who ~ ', set anonymous_users = [].',
        ['id', 'made', 'most']
    ) }} as detail
from (
    select dt, id, made, max(case when id in ('0', '-1') then 0 else made end) over (partition by dt) as most
    from (
        select dt, {{ id }} as id, count(*) as made
        from {{ requests }}
        where {{ id }} is not null
            and {{ 'true' if rankwh.setting('anonymous_users') is none else 'false' }}
            and dt in (select dt from {{ credits }} where {{ id }} in ('0', '-1'))
        group by dt, {{ id }}
    ) as counted
) as compared
where id in ('0', '-1') and made >= 20 and made >= 4 * most
{%- endfor %}
