import pytest

from rankwh.daily.verification import requests, totals


@pytest.fixture
def small_sample(monkeypatch):
    """The reference recomputes only a few requests, as it does on a large day."""
    monkeypatch.setattr(requests, "SAMPLE_REQUESTS", 20)
    monkeypatch.setattr(requests, "SAMPLE_REQUESTS_A_DAY", 20)
    monkeypatch.setattr(totals, "SEGMENT_ROWS", 100)
