import pytest
from export_cases import dynamic_cases, static_cases

STATIC, DYNAMIC = static_cases(), dynamic_cases()


@pytest.fixture(params=STATIC)
def static(request):
    return STATIC[request.param]


@pytest.fixture(params=DYNAMIC)
def dynamic(request):
    return DYNAMIC[request.param]
