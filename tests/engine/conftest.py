import pytest
from pictures import write_labelled_set


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return write_labelled_set(tmp_path_factory.mktemp("set"))
