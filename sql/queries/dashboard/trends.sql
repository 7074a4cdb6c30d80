select dt, model, metric, value, requests from daily_metrics
