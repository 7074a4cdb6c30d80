{# Every shuffled list, and the other lists of one user in so many. Those of the `models` are the ones to be judged. #}
select
    dt,
    request_id,
    model,
    {{ rankwh.is_model([shuffled]) if shuffled else 'false' }} as is_shuffled,
    {{ rankwh.is_model(models) }} as is_judged,
    query,
    {%- for _ in dimensions %}
    dimension_{{ loop.index }},
    {%- endfor %}
    hash(1{% for _ in dimensions %}, dimension_{{ loop.index }}{% endfor %}) as segment,
    shown,
    {{ rankwh.step_of('shown') }} as length,
    person,
    {{ rankwh.bucket_of(buckets) }} as bucket
from requests
where shown > 0
    and {{ rankwh.is_model(models + sources | list) }}
    and (person % {{ one_in }} = 0{{ ' or ' ~ rankwh.is_model([shuffled]) if shuffled }})
