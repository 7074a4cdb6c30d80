"""Scoring runs against judgments, with no logs and no settings."""
