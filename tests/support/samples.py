from rankwh.daily.verification import requests, totals


def shrink_the_sample(patch):
    """The reference recomputes only a few requests, as it does on a large day."""
    patch.setattr(requests, "SAMPLE_REQUESTS", 20)
    patch.setattr(requests, "SAMPLE_REQUESTS_A_DAY", 20)
    patch.setattr(totals, "SEGMENT_ROWS", 100)
