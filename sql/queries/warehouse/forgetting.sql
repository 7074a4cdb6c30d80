{# The macros with which the other queries find the ids of the table `forgotten`, of which only the digests are known. #}
create macro digest_of(text) as sha256({{ rankwh.literal(salt) }} || text);

create macro is_number(text) as regexp_full_match(text, '\d+');

create macro is_forgotten_user(id) as digest_of(id) in (select digest from forgotten where not is_device);

{# An id that was asked for may be a device's. Users and devices that are numbered would meet by chance. #}
create macro is_forgotten_device(id) as
digest_of(id) in (select digest from forgotten where is_device) or (not is_number(id) and is_forgotten_user(id));

{# A dimension has these in place of a value. #}
create macro is_value(text) as text not in ('(none)', '(mixed)', {{ rankwh.literal(blank) }});

{# A word is a run of letters, a run of digits, or any other single character. So "u42-7" mentions 42, but not 4. #}
create macro words_of(text) as regexp_extract_all(text, '(?s)\pL+|\pN+|.');

create macro phrases_of(words, size) as
list_transform(range(1, len(words) - size + 2), lambda nth: list_aggregate(words[nth:nth + size - 1], 'string_agg', ''));

{# An id this long is not part of a text by chance. #}
create macro is_distinctive(id) as length(id) >= 6;

create macro mentions(text, id) as
contains(text, id) and (is_distinctive(id) or id in phrases_of(words_of(text), len(words_of(id))));

{# A text's letters and digits, in lower case and with a space around each run, as an address may spell them. #}
create macro spaced(text) as regexp_replace(' ' || lower(coalesce(try(url_decode(text)), text)) || ' ', '[^\pL\pN]+', ' ', 'g');

create macro quotes(text, query) as is_value(query) and spaced(query) <> ' ' and contains(spaced(text), spaced(query));

{# One of our messages, without an id or the quoted text that it is part of. A short number elsewhere is a count. #}
create macro without_id(text, id) as
case
    when is_number(id) and not is_distinctive(id) then replace(text, '''' || id || '''', {{ rankwh.literal("'" ~ blank ~ "'") }})
    else regexp_replace(
        regexp_replace(text, '\B''[^'']*' || regexp_escape(id) || '[^'']*''\B', {{ rankwh.literal("'" ~ blank ~ "'") }}, 'g'),
        case when regexp_full_match(id, '\w{1,5}') then '\b' || id || '\b' else regexp_escape(id) end, {{ rankwh.literal(blank) }}, 'g'
    )
end
