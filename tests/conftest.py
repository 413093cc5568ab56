from pathlib import Path

import pytest
from hypothesis import settings

from charnet_d2 import TextSpotter

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def spotter():
    return TextSpotter()


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that holds benchmark data and reference cases."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the benchmark data in ../shared, which is absent")
    return folder
