{# The window columns that measures aggregate. Only those that a measure names are computed. #}
{% macro windows(list, measures) %}
{% set weights = {} %}
{% set ranks = {} %}
{% for measure in measures %}
    {% set rel = measure.arguments.get('rel') %}
    {% set seen = rankwh.variant('seen_weight', rel) %}
    {% set decayed = rankwh.variant('decay', rel, measure.arguments.get('half_life')) %}
    {% set words = modules.re.findall('[a-z0-9_]+', measure.sql) %}
    {% do weights.update(rankwh.only(words, {
        seen: 'case when ' ~ rankwh.is_relevant(rel) ~ ' and weight > 0 then ' ~ rankwh.double('weight') ~ ' end',
        decayed: rankwh.decay(list, rel, measure.arguments.get('half_life'))
    })) %}
    {% do ranks.update(rankwh.only(words, rankwh.counting_windows(list, rel, measures | selectattr('whole_list') | list))) %}
    {% do ranks.update(rankwh.only(words, rankwh.weight_windows(list, seen))) %}
    {% do ranks.update(rankwh.only(words, rankwh.weight_windows(list, decayed))) %}
{% endfor %}
{{ return({'weights': weights, 'ranks': ranks}) }}
{% endmacro %}


{# Unless a measure needs the `whole_list`, every row has a grade above 0, and numbering them is faster than counting. #}
{% macro counting_windows(list, rel, whole_list) %}
{% set relevant = rankwh.count_if(rankwh.is_relevant(rel)) %}
{% set irrelevant = rankwh.count_if('grade >= 0 and not ' ~ rankwh.is_relevant(rel)) %}
{% set so_far = rankwh.running(list, 'position') %}
{{ return({
    'ideal_position': rankwh.ideal_position(list),
    rankwh.variant('hits', rel): (relevant if rel or whole_list else 'row_number()') ~ so_far,
    rankwh.variant('misses', rel): irrelevant ~ so_far,
    rankwh.variant('all_relevant', rel): relevant ~ ' over (partition by ' ~ list ~ ')',
    rankwh.variant('all_irrelevant', rel): irrelevant ~ ' over (partition by ' ~ list ~ ')'
}) }}
{% endmacro %}


{# Running sums of a weight, in the shown order and heaviest first. The two best-order windows
   share one sort, so they agree on the order of equal weights. #}
{% macro weight_windows(list, weight) %}
{% set heaviest_first = rankwh.running(list, weight ~ ' desc') %}
{{ return({
    weight ~ '_so_far': 'sum(' ~ weight ~ ')' ~ rankwh.running(list, 'position'),
    weight ~ '_best_so_far': 'sum(' ~ weight ~ ')' ~ heaviest_first,
    weight ~ '_best_position': 'row_number()' ~ heaviest_first
}) }}
{% endmacro %}


{% macro running(list, order) -%}
{{ ' ' }}over (partition by {{ list }} order by {{ order }} nulls last rows unbounded preceding)
{%- endmacro %}


{# A window column's name under a measure's options: hits, hits_rel_2, decay_half_life_6. #}
{% macro variant(name, rel=none, half_life=none) -%}
{{ (name ~ ('_rel_' ~ rel if rel else '') ~ ('_half_life_' ~ half_life if half_life else '')) | replace('.', '_') }}
{%- endmacro %}


{% macro only(names, columns) %}
{% set kept = {} %}
{% for name, sql in columns.items() if name in names %}
    {% do kept.update({name: sql}) %}
{% endfor %}
{{ return(kept) }}
{% endmacro %}
