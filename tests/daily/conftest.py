import pytest

from support.samples import shrink_the_sample


@pytest.fixture
def small_sample(monkeypatch):
    shrink_the_sample(monkeypatch)


@pytest.fixture
def case(request, tmp_path_factory):
    """One case of a SharedBuild, to be queried as a project is."""
    shared, nth = request.param
    return shared.built(nth, tmp_path_factory)
