import pytest


def pytest_itemcollected(item):
    """Each of these files starts Spark, so its tests stay together in one worker."""
    if "spark" in item.path.stem:
        item.add_marker(pytest.mark.engines)
        item.add_marker(pytest.mark.xdist_group(item.path.stem))
