{# The grammar of measure names, name(option=value)@cutoff, for dbt and the runner alike.

   A measure `x` is a macro `x` and a macro `about_x`, which returns:
     text             one sentence, for column comments
     options          name: default, or name: list of choices with the default first
     aliases          other spellings
     implied          for an alias, the options that it stands for
     cutoff           false if it takes none
     whole_list       'always' or 'uncut' if it needs irrelevant items too
     windows          the window columns that it reads; windows.sql lists them
     reads            'weight' and 'ts', if it reads those of a graded item; 'popularity' and 'category', of the catalogue;
                      'sessions', if it reads their counts
     needs_catalogue  true if it reads the catalogue in place of grades, as only `eval` can
     spans_lists      true if it is one figure of all the lists together, and no mean
     lower_is_better  true if so
     logs_only        true if `x` returns a numerator and a denominator over a request's counts

   Every measure that reads grades also takes the option grades=behaviour, for a warehouse that has judgments too. #}

{% macro measure_names() %}
{% set names = [] %}
{% for macro in rankwh.keys() if macro.startswith('about_') %}
    {% do names.append(macro['about_' | length:]) %}
{% endfor %}
{{ return(names | sort or rankwh.listed_measures()) }}
{% endmacro %}


{# Fusion cannot tell which macros a package has, so for it the measures are listed. A test keeps the list whole. #}
{% macro listed_measures() %}
{{ return([
    'ap', 'auc', 'bounce_rate', 'bpref', 'cart_rate', 'conversion_rate', 'coverage', 'ctr', 'dcg', 'decayed_ap',
    'diversity', 'engaged_rate', 'err', 'hit', 'infap', 'judged', 'ndcg', 'novelty', 'precision', 'rbp', 'recall',
    'reformulation_rate', 'requests_per_session', 'revenue', 'rprec', 'rr', 'session_success_rate', 'weighted_ap',
    'zero_result_rate'
]) }}
{% endmacro %}


{# Each measure once, in the order given. #}
{% macro parse_measures(texts, has_catalogue=false, has_behaviour=false) %}
{% if texts is string or texts is not iterable or not texts %}
    {{ exceptions.raise_compiler_error("rankwh: measures must be a list of names, such as ['ndcg@10', 'ap'].") }}
{% endif %}
{% set measures = {} %}
{% for text in texts %}
    {# trec_eval lists cutoffs, as in P.5,10. #}
    {% set several = modules.re.match('(.*[.@])([0-9]+(?:,[0-9]+){1,19})$', text | string | replace(' ', '')) %}
    {% for cutoff in (several.group(2).split(',') if several else [none]) %}
        {% set measure = rankwh.parse_measure(several.group(1) ~ cutoff if several else text) %}
        {% if measure.needs_catalogue and not has_catalogue %}
            {{ rankwh.refuse_measure(text, 'It needs a catalogue, which only eval takes: rankwh eval --items FILE, '
                ~ 'or items= in Python. For logs, the table daily_exposure has coverage and novelty.') }}
        {% elif measure.is_of_behaviour and not has_behaviour %}
            {{ rankwh.refuse_measure(text, 'Only the daily tables have behaviour. Leave that option out.') }}
        {% endif %}
        {% do measures.setdefault(measure.name, measure) %}
    {% endfor %}
{% endfor %}
{{ return(measures.values() | list) }}
{% endmacro %}


{% macro parse_measure(text) %}
{% set parts = modules.re.match(
    '([a-z_]+?)(?:[(](.*)[)])?(?:(?:@|_at_|_|[.]|)([0-9]{1,9}))?$',
    modules.re.sub('(?<=[a-z])-', '_', text | string | lower | replace(' ', ''))) %}
{% if not parts %}
    {{ rankwh.refuse_measure(text, 'Names read name(option=value)@cutoff, as in ndcg@10 or ap(rel=2).') }}
{% endif %}
{% set family = rankwh.measure_family(text, parts.group(1)) %}
{% set about = rankwh['about_' ~ family]() %}
{% set k = parts.group(3) | int if parts.group(3) else none %}
{% if k == 0 %}
    {{ rankwh.refuse_measure(text, 'A cutoff is 1 or more; leave it out for the whole list.') }}
{% elif k and not about.get('cutoff', true) %}
    {{ rankwh.refuse_measure(text, family ~ ' takes no cutoff; leave it out.') }}
{% elif family == 'rbp' and modules.re.search('[.][0-9]+$', text | string) %}
    {{ rankwh.refuse_measure(text, "ranx's rbp.80 is rbp(p=0.8) here, and a cutoff is written rbp@10.") }}
{% endif %}

{% set written = about.get('implied', {}).get(parts.group(1), '') ~ ',' ~ (parts.group(2) or '') %}
{% set reads_grades = not (about.get('logs_only') or about.get('needs_catalogue')) %}
{% set known = dict(about.get('options', {}), grades=['judgments', 'behaviour']) if reads_grades else about.get('options', {}) %}
{% set options = rankwh.measure_options(text, known, written | replace('=behavior', '=behaviour')) %}
{% set spelled = [] %}
{% for option, value in options | dictsort %}
    {% do spelled.append(option ~ '=' ~ value) %}
{% endfor %}
{% set name = family ~ ('(' ~ spelled | join(',') ~ ')' if spelled else '') ~ ('@' ~ k if k else '') %}
{% set arguments = options.copy() %}
{% set is_of_behaviour = arguments.pop('grades', none) is not none %}
{% do arguments.update({'k': k} if k else {}) %}

{{ return({
    'name': name,
    'column': modules.re.sub('[^a-z0-9]+', '_', name | replace('@', '_at_')).strip('_'),
    'family': family,
    'arguments': arguments,
    'text': about.text,
    'logs_only': about.get('logs_only', false),
    'is_of_behaviour': is_of_behaviour,
    'is_judged': false,
    'lower_is_better': about.get('lower_is_better', false),
    'whole_list': about.get('whole_list') == 'always' or (about.get('whole_list') == 'uncut' and not k),
    'windows': about.get('windows', []),
    'reads': about.get('reads', []),
    'needs_catalogue': about.get('needs_catalogue', false),
    'spans_lists': about.get('spans_lists', false),
    'sql': rankwh[family](**arguments)
}) }}
{% endmacro %}


{% macro measure_family(text, spelling) %}
{% set names = rankwh.measure_names() %}
{% if spelling in names %}
    {{ return(spelling) }}
{% endif %}
{% set families = {} %}
{% for name in names %}
    {% for alias in [name] + rankwh['about_' ~ name]().get('aliases', []) %}
        {% do families.update({alias: name}) %}
    {% endfor %}
{% endfor %}
{% if spelling not in families %}
    {# A name that is much longer than ours, such as gm_map, is no slip of the hand: it is another measure. #}
    {% set nearest = rankwh.nearest(spelling, families) %}
    {% set hint = "Did you mean '" ~ nearest ~ "'? " if spelling | length <= nearest | length + 1 else '' %}
    {{ rankwh.refuse_measure(text, hint ~ 'The measures are: ' ~ names | join(', ') ~ '.') }}
{% endif %}
{{ return(families[spelling]) }}
{% endmacro %}


{# The options that differ from their defaults. #}
{% macro measure_options(text, known, written) %}
{% set options = {} %}
{% set seen = [] %}
{% for pair in written.split(',') if pair %}
    {% set option, _, value = pair.partition('=') %}
    {% if option not in known %}
        {{ rankwh.refuse_measure(text, "It has no option '" ~ option ~ "'. Its options: "
            ~ (known | join(', ') or 'none') ~ '.') }}
    {% elif option in seen %}
        {{ rankwh.refuse_measure(text, 'Give ' ~ option ~ ' once.') }}
    {% elif known[option] is sequence %}
        {% if value not in known[option] %}
            {{ rankwh.refuse_measure(text, option ~ ' is one of: ' ~ known[option] | join(', ') ~ '.') }}
        {% endif %}
        {% do options.update({option: value} if value != known[option][0] else {}) %}
    {% elif modules.re.fullmatch('[0-9]{1,9}([.][0-9]{1,4})?', value) and value | float > 0 %}
        {% set number = value | float | int if value | float % 1 == 0 else value | float %}
        {% do options.update({option: number} if number != known[option] else {}) %}
    {% else %}
        {{ rankwh.refuse_measure(text, option ~ ' is a number above 0, with at most four decimals.') }}
    {% endif %}
    {% do seen.append(option) %}
{% endfor %}
{{ return(options) }}
{% endmacro %}


{# The candidate with the most letters in common; a tie goes to the same first letter. #}
{% macro nearest(word, candidates) %}
{% set scored = [] %}
{% for candidate in candidates %}
    {% set shared = word | unique | select('in', candidate) | list | length %}
    {% set either = (word ~ candidate) | unique | list | length %}
    {% do scored.append((shared / either, word[0] == candidate[0], candidate)) %}
{% endfor %}
{{ return((scored | max)[2]) }}
{% endmacro %}


{% macro refuse_measure(text, remedy) %}
{{ exceptions.raise_compiler_error("rankwh: cannot use the measure '" ~ text ~ "'. " ~ remedy) }}
{% endmacro %}
