"""The SQL package as Python sees it: its templates, measures, signals and days."""
