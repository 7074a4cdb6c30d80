select 1 as found from recommendation_metrics where {{ condition }} limit 1
