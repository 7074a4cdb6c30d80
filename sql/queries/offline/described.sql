{# The shown items, with what the catalogue measures read. An item that nobody had counts as had once
   or, if the amounts are shares, as often as the rarest. #}
select
    listed.*,
    catalogue.item_id as catalogue_id,
    catalogue.category,
    greatest(catalogue.amount, whole.rarest) / whole.total as popularity,
    whole.size as catalogue_size
from listed
left join catalogue using (item_id)
cross join (
    select count(*) as size, max(total) as total, least(min(amount) filter (amount > 0), 1) as rarest from catalogue
) as whole
{%- if cutoff %}
where position <= {{ cutoff }}
{%- endif %}
