import pytest


@pytest.fixture
def pillion(request):
    return request.config.getoption("installed")
