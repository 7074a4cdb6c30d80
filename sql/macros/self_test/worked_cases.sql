{# The cases of `self_test`. Each has a `name`, its `sql`, the `columns` that this gives, and what is `expected`:
   for each figure, the value in the first column of its row (or none if there is one row), its column and its value. #}
{% macro worked_cases() %}
{{ return([
    rankwh.case_of_measures(),
    rankwh.case_of_faults(),
    rankwh.case_of_grades(),
    rankwh.case_of_replay(),
    rankwh.case_of_times(),
    rankwh.case_of_values(),
    rankwh.case_of_rows()
]) }}
{% endmacro %}


{% macro case_of_measures() %}
{% set log2_3, log2_6 = 1.584962500721156, 2.584962500721156 %}
{% set measures = [
    'ndcg@10', 'dcg(gain=exp)@10', 'ap', 'rr', 'precision@3', 'recall', 'hit@1', 'rprec', 'judged', 'bpref', 'infap', 'auc',
    'err', 'rbp', 'weighted_ap', 'decayed_ap'
] %}
{% set no_time = rankwh.timestamp('null') %}
{% set sql %}
with results as ({{ rankwh.rows_of(['query_id', 'item_id', 'score'], [
    ("'graded'", "'a'", 5), ("'graded'", "'b'", 4), ("'graded'", "'d'", 3), ("'graded'", "'x'", 2), ("'graded'", "'c'", 1),
    ("'tied'", "'B'", 1), ("'tied'", "'a'", 1), ("'tied'", "'c'", 1),
    ("'weighed'", "'a'", 3), ("'weighed'", "'x'", 2), ("'weighed'", "'b'", 1)
]) }}),

judgments as ({{ rankwh.rows_of(['query_id', 'item_id', 'grade', 'weight', 'ts'], [
    ("'graded'", "'a'", 1, 2, no_time), ("'graded'", "'b'", 0, 'null', no_time), ("'graded'", "'c'", 3, 2, no_time),
    ("'graded'", "'d'", -1, 'null', no_time), ("'graded'", "'e'", 1, 2, no_time),
    ("'tied'", "'a'", 1, 'null', no_time),
    ("'unanswered'", "'a'", 1, 'null', no_time),
    ("'weighed'", "'a'", 1, 1, rankwh.timestamp("'2023-07-13 12:00:00'")),
    ("'weighed'", "'b'", 1, 10, rankwh.timestamp("'2023-07-15 12:00:00'"))
]) }})

{{ rankwh.evaluate('results', 'judgments', measures, score='score') }}
{% endset %}
{{ return({
    'name': 'the measures',
    'sql': sql,
    'columns': ['query_id'] + measures,
    'expected': [
        ('graded', 'ndcg@10', (1 + 3 / log2_6) / (3 + 1 / log2_3 + 1 / 2)),
        ('graded', 'dcg(gain=exp)@10', 1 + 7 / log2_6),
        ('graded', 'ap', (1 + 2 / 5) / 3),
        ('graded', 'precision@3', 1 / 3),
        ('graded', 'recall', 2 / 3),
        ('graded', 'hit@1', 1),
        ('graded', 'rprec', 1 / 3),
        ('graded', 'judged', 4 / 5),
        ('graded', 'bpref', 1 / 3),
        ('graded', 'infap', (1 + (1 + 3 / 2) / 5) / 3),
        ('graded', 'auc', 3 / 9),
        ('graded', 'err', 1 / 16 + 15 / 16 * 7 / 16 / 5),
        ('graded', 'rbp', 0.2 * (1 + 0.8 * 0.8 * 0.8 * 0.8)),
        ('graded', 'weighted_ap', (2 / 1 + 4 / 5) / (2 / 1 + 4 / 2 + 6 / 3)),
        ('tied', 'rr', 1 / 2),
        ('tied', 'weighted_ap', 0),
        ('unanswered', 'ndcg@10', 0),
        ('weighed', 'weighted_ap', (1 / 1 + 11 / 3) / (10 / 1 + 11 / 2)),
        ('weighed', 'decayed_ap', (0.25 / 1 + 1.25 / 3) / (1 / 1 + 1.25 / 2))
    ]
}) }}
{% endmacro %}


{# Each faulty query is found once, and the sound one is not. #}
{% macro case_of_faults() %}
{% set nan, one = rankwh.double("'NaN'"), rankwh.double(1) %}
{% set queries = ['nan_score', 'null_score', 'nan_grade', 'infinite_grade', 'two_grades', 'sound'] %}
{% set sql %}
with rankwh_results as ({{ rankwh.rows_of(['query_id', 'item_id', 'score'], [
    ("'nan_score'", "'a'", nan), ("'null_score'", "'a'", 'null'), ("'sound'", "'a'", rankwh.spell('infinity'))
]) }}),

rankwh_judgments as ({{ rankwh.rows_of(['query_id', 'item_id', 'grade'], [
    ("'nan_grade'", "'a'", nan), ("'infinite_grade'", "'a'", rankwh.spell('infinity')),
    ("'two_grades'", "'a'", one), ("'two_grades'", "'a'", 2), ("'sound'", "'a'", one)
]) }}),

rankwh_rated as ({{ rankwh.judged_once('rankwh_judgments', ['query_id', 'item_id'], ['grade']) }}),
rankwh_queries as (select distinct query_id from rankwh_judgments),
rankwh_lists as ({{ rankwh.result_lists('rankwh_results', 'score', [], [rankwh.fault_of_list('score')]) }}),

faults as (
    select distinct fault from (
        {{ rankwh.faults('rankwh_results', {'name': 'score', 'rival': none}, [], [], ['grade'], false) }}
        union all
        select fault from rankwh_lists where fault is not null
    ) as found
)

select {% for query in queries %}{{ rankwh.count_if("fault like '%query " ~ query ~ " %'") }} as {{ query }}, {% endfor %}count(*) as faults
from faults
{% endset %}
{% set expected = [(none, 'faults', 5)] %}
{% for query in queries %}
    {% do expected.append((none, query, 0 if query == 'sound' else 1)) %}
{% endfor %}
{{ return({'name': 'the checks for nulls and NaN', 'sql': sql, 'columns': queries + ['faults'], 'expected': expected}) }}
{% endmacro %}


{% macro faulty_evaluation() %}
with results as (select 'q' as query_id, 'a' as item_id, 1 as score),
judgments as ({{ rankwh.rows_of(['query_id', 'item_id', 'grade'], [("'q'", "'a'", 1), ("'q'", "'a'", 0)]) }})
{{ rankwh.evaluate('results', 'judgments', ['rr'], score='score') }}
{% endmacro %}


{% macro case_of_grades() %}
{% set scale = {'purchase': 3, 'favorite': 2, 'cart': 2, 'long_view': 2, 'click': 1, 'long_view_seconds': 30, 'bounce_seconds': 5} %}
{% set sql %}
select item_id, {{ rankwh.grade(favorited='false', carted='false', seconds=rankwh.greater('dwell', 'watch'), grades=scale) }} as grade
from ({{ rankwh.rows_of(['item_id', 'clicked', 'purchased', 'dwell', 'watch'], [
    ("'a glance'", 'true', 'null', 2, 'null'),
    ("'a long view'", 'true', 'false', 'null', 45),
    ("'a quick purchase'", 'true', 'true', 2, 1),
    ("'an untimed click'", 'true', 'null', 'null', 'null')
]) }}) as items
{% endset %}
{{ return({
    'name': 'the grades',
    'sql': sql,
    'columns': ['item_id', 'grade'],
    'expected': [
        ('a glance', 'grade', 0), ('a long view', 'grade', 2), ('a quick purchase', 'grade', 3), ('an untimed click', 'grade', 1)
    ]
}) }}
{% endmacro %}


{# Of three requests, r has a click that moves from a position seen a quarter of the time to the first. That of t stays
   where it is, as t's scores are equal. #}
{% macro case_of_replay() %}
{% set sql %}
with shown as ({{ rankwh.rows_of(['request_id', 'item_id', 'position', 'clicked'], [
    ("'r'", "'a'", 1, 'false'), ("'r'", "'b'", 2, 'true'), ("'s'", "'a'", 1, 'false'),
    ("'t'", "'a'", 1, 'true'), ("'t'", "'b'", 2, 'false')
]) }}),

candidate as ({{ rankwh.rows_of(['request_id', 'item_id', 'score'], [
    ("'r'", "'b'", 1), ("'s'", "'a'", 1), ("'t'", "'a'", 1), ("'t'", "'b'", 1)
]) }})

{{ rankwh.replay('shown', 'candidate', curve=[1, 0.25], user_id=none, grade=none) }}
{% endset %}
{{ return({
    'name': 'replay',
    'sql': sql,
    'columns': ['metric', 'logged', 'replayed'],
    'expected': [('clicks', 'logged', 2 / 3), ('clicks', 'replayed', 5 / 3)]
}) }}
{% endmacro %}


{# Berlin is two hours ahead of UTC in July. Its clocks went from 02:00 to 03:00 on 26 March 2023, and back on 29 October. #}
{% macro case_of_times() %}
{% set zone, late = 'Europe/Berlin', rankwh.timestamp("'2023-07-15 23:59:59.9996'") %}
{% set day, at_midnight = "date '2023-07-15'", 1689379200 %}
{% set days = {
    'the day just before midnight': (rankwh.local_day(rankwh.in_utc(late, 'local time', 'UTC'), 'UTC'), '2023-07-15'),
    'the day just before midnight in Berlin': (rankwh.local_day(late ~ ' - ' ~ rankwh.hours(2), zone), '2023-07-15'),
    'the day at midnight in Berlin': (rankwh.local_day(rankwh.timestamp(day) ~ ' + ' ~ rankwh.hours(22), zone), '2023-07-16'),
    '17 days later': (rankwh.add_days(day, 17), '2023-08-01'),
    '15 days earlier': (rankwh.add_days(day, -15), '2023-06-30')
} %}
{% set seconds = {
    'the seconds from 1970': (rankwh.timestamp(day), at_midnight),
    'the seconds of a date': (day, at_midnight),
    'half a second later': (rankwh.timestamp("'2023-07-15 00:00:00.5'"), at_midnight + 0.5),
    'midnight in Berlin': (rankwh.in_utc(day, 'local time', zone), at_midnight - 2 * 3600),
    'an hour that comes twice': (rankwh.in_utc("'2023-10-29 02:30:00'", 'local time', zone), at_midnight + 106 * 86400 + 5400),
    'an hour that never comes': (rankwh.in_utc("'2023-03-26 02:30:00'", 'local time', zone), at_midnight - 111 * 86400 + 5400),
    'an instant': (rankwh.in_utc("'2023-07-15 05:30:00+05:30'", 'instant'), at_midnight)
} %}
{% set figures = {} %}
{% for name, (sql, value) in days.items() %}
    {% do figures.update({name: ("'on ' || " ~ rankwh.text(sql), 'on ' ~ value)}) %}
{% endfor %}
{% for name, (sql, value) in seconds.items() %}
    {% do figures.update({name: (rankwh.epoch_seconds(sql), value)}) %}
{% endfor %}
{{ return(rankwh.case_of('times around midnight', figures)) }}
{% endmacro %}


{# The daily models read a time by its type. This case asks the database first, so it needs dbt. On Spark, the two types are one. #}
{% macro case_of_types() %}
{% set instant, plain = rankwh.spell('instant', ["'2023-07-15 00:00:00'"]), rankwh.timestamp("'2023-07-15 00:00:00'") %}
{% set types = rankwh.ask_types('(select ' ~ instant ~ ' as ts, ' ~ plain ~ ' as published_at) as times') %}
{{ return(rankwh.case_of('the types of times', {
    'whether ' ~ types.ts ~ ' holds an instant': (1 if rankwh.is_instant(types.ts) else 0, 1),
    'whether the plain ' ~ types.published_at ~ ' does': (1 if rankwh.is_instant(types.published_at) else 0, 1 if plain == instant else 0)
})) }}
{% endmacro %}


{# The digests of "abc" are the test vectors of RFC 1321 and FIPS 180. #}
{% macro case_of_values() %}
{% set awkward = "it's a\\b\nc" %}
{{ return(rankwh.case_of('numbers and text', {
    'a third': (rankwh.ratio(1, 3), 1 / 3),
    'a number with many digits': (rankwh.double(16777217), 16777217),
    'a condition as a number': (rankwh.number('1 < 2'), 1),
    'a fraction as a number': (rankwh.number(rankwh.ratio(2, 3)), 2 / 3),
    'a whole quotient': (rankwh.quotient(19999999, 10000000), 1),
    'a quote, a backslash and a line break': (rankwh.literal(awkward), awkward),
    'a number as text': ("'id ' || " ~ rankwh.text(7), 'id 7'),
    'text without a pattern': (rankwh.without("'a-b.c'", '[-.]'), 'abc'),
    'an MD5 digest': (rankwh.md5("'abc'"), '900150983cd24fb0d6963f7d28e17f72'),
    'a SHA-256 digest': ('substr(' ~ rankwh.sha256("'abc'") ~ ', 1, 16)', 'ba7816bf8f01cfea'),
    'hashes that differ': (rankwh.number(rankwh.hash_of(["'a'", rankwh.text('null')]) ~ ' <> ' ~ rankwh.hash_of(["'b'", "'c'"])), 1)
})) }}
{% endmacro %}


{# Lists of two and of three items make five rows. #}
{% macro case_of_rows() %}
{% set sql %}
(
    with lists as ({{ rankwh.rows_of(['last_position'], [[2], [3]]) }}),
    filled as ({{ rankwh.each_up_to('lists', 'last_position', 'position') }}),
    by_list as (select {{ rankwh.bits_of('position') }} as bits from filled group by last_position),
    together as (select {{ rankwh.bit_count(rankwh.all_bits('bits')) }} as positions from by_list)
    select {{ rankwh.spell('row_key') }} as row_key, position, position as {{ rankwh.identifier('quoted') }}, positions
    from filled
    cross join together
) as numbered
{% endset %}
{{ return(rankwh.case_of('rows and their sums', {
    'the different keys': ('count(distinct row_key)', 5),
    'the different positions': (rankwh.bit_count(rankwh.bits_of('position + 59')), 3),
    'the positions that are not null': (rankwh.bit_count(rankwh.bits_of('nullif(position, 2)')), 2),
    'the positions of all lists together': ('max(positions)', 3),
    'a column that was named in quotes': ('sum(quoted)', 1 + 2 + 1 + 2 + 3),
    'a sum of thirds': (rankwh.exact_sum(rankwh.ratio(1, 3)), 5 / 3),
    'a condition that holds once': (rankwh.number(rankwh.any_row('position = 3')), 1)
}, sql)) }}
{% endmacro %}


{# A case of one row. Each of its `figures` has a name, an expression and the right value. #}
{% macro case_of(name, figures, relation=none) %}
{% set columns, expected = [], [] %}
{% for figure, (sql, value) in figures.items() %}
    {% do columns.append(sql ~ ' as figure_' ~ loop.index) %}
    {% do expected.append((none, figure, value)) %}
{% endfor %}
{% set sql = 'select ' ~ columns | join(',\n') ~ (' from ' ~ relation if relation else '') %}
{{ return({'name': name, 'sql': sql, 'columns': figures | list, 'expected': expected}) }}
{% endmacro %}
