{# What only the runner can know, as daily_health reads it: its `findings` about files, and the `tallies` of days that
   are being rebuilt, of which those that have lost rows are refused. #}
select cast(null as date) as dt, '' as name, '' as effect, 0 as size, '' as detail where false
{%- for day, check, effect, detail in findings %}
union all
select date '{{ day }}', '{{ check }}', '{{ effect }}', 0, {{ rankwh.literal(detail) }}
{%- endfor %}
{%- for tally in tallies %}
union all
select date '{{ tally.day }}', 'lost_rows', 'refused', {{ loop.revindex }}, {{ rankwh.literal(
    tally.loss ~ '\nThe published day stays as it is. To rebuild it, restore the logs.') }}
where {{ rankwh.has_lost_rows(tally.now, tally.then, tally.was_final | lower) }}
{%- endfor %}
