"""From a figure down to what lies behind it: `drilldown`, `lists`, `explain` and `query`."""
