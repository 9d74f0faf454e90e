import sys
from contextlib import ExitStack

import pytest
from threadpoolctl import threadpool_info

from lmnet.estimators.process import set_up_for_fits


def settings():
    return sys.getswitchinterval(), [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_the_settings_last_until_the_last_fit_ends_even_if_that_fails():
    before = settings()
    first = ExitStack()
    first.enter_context(set_up_for_fits())
    with pytest.raises(ZeroDivisionError), set_up_for_fits():
        during = settings()
        first.close()
        assert settings() == during
        assert 1 in during[1]
        assert (during[0] < before[0]) == (sys.platform == "linux")
        raise ZeroDivisionError
    assert settings() == before
