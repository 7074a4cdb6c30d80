"""From logs to verified daily tables."""
