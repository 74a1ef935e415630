import pytest

from tests.release.pins import RELEASES


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path, monkeypatch):
    """The folder of a release's pins. The test runs in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return request.param
