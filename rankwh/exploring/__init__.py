"""`rankwh drilldown` and `rankwh lists`: from a figure down to the segments and lists behind it."""
