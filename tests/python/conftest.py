import pytest
from support.python import VERSIONS, find_python


@pytest.fixture(params=VERSIONS)
def python(request):
    """Each build of CPython in turn."""
    return find_python(request.param)
