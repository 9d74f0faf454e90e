"""A file that any release has saved opens, whole, in this one."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from saved_answers import answers, friction
from static import KINDS

import lmnet

SAVED = sorted((Path(__file__).parents[1] / "saved").glob("*.lmn"))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_it_answers_as_it_did(path):
    found = answers(lmnet.load(path, functions={"friction": friction}))
    for question, expected in json.loads(path.with_suffix(".json").read_text()).items():
        assert_allclose(found[question], expected, rtol=1e-6, atol=1e-9, err_msg=question)


def test_every_estimator_has_a_file():
    wanted = {kind.__name__ for kind in KINDS} | {"NARX", "StateSpace", "DynamicCommittee"}
    assert wanted <= {path.stem for path in SAVED}
