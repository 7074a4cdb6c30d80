{# The share of impressions that the most shown share of the catalogue takes, at equal volume.
   Items shown equally often lie on one straight piece, so ten million items give a few thousand points. #}
with counts as (
    select model, sampled_impressions as times, count(*) as items
    from daily_item_exposure
    where sampled_impressions > 0
    group by model, sampled_impressions
)

select
    model,
    sum(counts.items) over most_shown / exposure.catalogue_items as catalogue_share,
    sum(counts.items * counts.times) over most_shown / exposure.sampled_impressions as impression_share
from counts
inner join daily_exposure as exposure using (model)
window most_shown as (partition by model order by counts.times desc)
order by model, counts.times desc
