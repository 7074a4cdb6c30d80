{# The values of a column that mention a forgotten id, in a `phrase` that meets the condition; and those ids, longest first. #}
select text, list(phrase order by length(phrase) desc, phrase) as ids
from (
    select distinct text, phrase
    from (
        select text, unnest(phrases_of(words_of(text), sizes.words)) as phrase
        from (select distinct {{ rankwh.identifier(column) }} as text from {{ table }}) as texts
        cross join (select distinct words from forgotten) as sizes
    )
    where digest_of(phrase) in (select digest from forgotten) and ({{ condition }})
)
group by text
