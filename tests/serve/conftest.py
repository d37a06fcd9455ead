import pytest

from tests.service import serving


@pytest.fixture(scope="module")
def service(model_file):
    with serving(model_file, "--nj=2") as running:
        yield running
