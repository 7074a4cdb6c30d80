{# One part of the run, in order. Unless `whole` is set, only the rows that later queries read are kept: the ties, the
   sampled lists, and the items that earned something. A hash is quicker to look up than a pair, and a row too many
   does no harm. #}
{%- set is_in_part = 'id_key % ' ~ parts ~ ' = ' ~ part %}
{%- set is_needed %}
id_key in (select id_key from covered where is_sampled)
    or hash(id_key, item_id) in (select hash(id_key, item_id) from outcomes inner join covered using (list_key) where {{ is_in_part }})
{%- endset %}
with own as not materialized (
    select id_key, item_id, score
    from run
    inner join (select * from ids where {{ is_in_part }}) using (query_id)
    anti join held using (id_key, item_id)
)

{{ rankwh.replay_ranks('own', 'true' if whole else is_needed) }}
