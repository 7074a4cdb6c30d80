{# Why a row was not used. The models and the runner pass codes; these are the words that are published beside them.
   A code such as no_item_id or unreadable_ts is a fault, and then the field that has it. #}
{% macro reason(code) -%}
case {{ code }}
    {%- for known, words in {
        'two_users': 'two users in one request',
        'two_models': 'two models in one request',
        'two_items': 'two items in one position',
        'position_too_low': 'position below first_position',
        'no_ids': 'no request_id, user_id or device_id',
        'no_person': 'no user_id or device_id, so the list is not scored',
        'no_seconds': 'no value for seconds',
        'grade_out_of_range': 'grade is NaN or beyond 500',
        'two_grades': 'a second, different grade for its query and item',
        'no_impression': 'no impression within attribution_hours',
        'request_not_credited': 'request rejected or too long ago',
        'early_ts': 'ts before 1990',
        'future_ts': 'ts far in the future',
        'wrong_encoding': 'wrong encoding',
        'bad_quote': 'unclosed or stray quote',
        'too_few_fields': 'fewer fields than the header',
        'too_many_fields': 'more fields than the header',
        'bad_json': 'not a whole JSON object',
        'two_keys': 'one key twice, in different letter case',
        'items_not_a_list': 'items is not a list',
        'items_are_objects': 'items holds objects',
        'list_too_long': 'list too long'
    }.items() %}
    when '{{ known }}' then '{{ words }}'
    {%- endfor %}
    else case
        {%- for fault, words in {'no': 'no', 'unreadable': 'unreadable', 'negative': 'negative', 'infinite': 'NaN or infinite', 'rounded': 'digits lost from'}.items() %}
        when substr({{ code }}, 1, {{ fault | length + 1 }}) = '{{ fault }}_' then '{{ words }} ' || substr({{ code }}, {{ fault | length + 2 }})
        {%- endfor %}
    end
end
{%- endmacro %}
