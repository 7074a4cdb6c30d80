{# The place that the run gives each item that earned something. #}
with earned as (select list_key, id_key, item_id, position from outcomes inner join covered using (list_key)),

shown as (select list_key, id_key, item_id, position from impressions inner join covered using (list_key))

{{ rankwh.replay_places('earned', 'shown', 'ranked') }}
