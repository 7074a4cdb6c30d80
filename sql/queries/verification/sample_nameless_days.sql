{# The days that have left some requests unscored, which a part of a day cannot tell. #}
select distinct dt from daily_quality_reasons where code = 'no_person' and {{ rankwh.is_built('dt') }}
