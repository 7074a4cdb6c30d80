"""Alerts, the segment to blame, and Prometheus gauges. All read the warehouse, and only the days they need."""
