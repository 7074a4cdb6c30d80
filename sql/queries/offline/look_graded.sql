{# Whether a column could tell relevant rows from others: it varies, and holds flags, small numbers or words of praise. #}
{%- set words = [
    'exact', 'substitute', 'complement', 'partial', 'relevant', 'irrelevant', 'not relevant', 'perfect', 'excellent',
    'good', 'fair', 'bad', 'poor', 'positive', 'negative', 'pos', 'neg', 'like', 'dislike', 'high', 'low', 'match'
] %}
select
    min(given) <> max(given) and (
        (min(number) >= -2 and max(number) <= 10 and count(number) = count(given))
        or bool_or(given in ({{ rankwh.literals(words) }}))
        or bool_and(given in ('e', 's', 'c', 'i'))
    )
from (
    select
        nullif(lower({{ rankwh.text(rankwh.identifier(name)) }}), 'nan') as given,
        coalesce(try_cast(given as double), {{ rankwh.double(rankwh.as_flag('given', 'text')) }}) as number
    from ({{ source }})
)
