select * from daily_exposure
