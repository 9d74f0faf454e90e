import subprocess

import numpy as np
import pytest
from compiled_export import Compiled
from export_cases import assert_same, inputs_and_run, points, scores, static_cases

import lmnet
from lmnet.errors import DataError


def test_static_models(static, tmp_path):
    code, X = Compiled(static, tmp_path), points(static)
    assert_same(code.run("predict", X), static.predict(X))
    assert not any(code.codes)
    if static.domain is not None:
        assert_same([code.score(row) for row in X], scores(static, X))


def test_static_models_in_float(static, tmp_path):
    code, X = Compiled(static, tmp_path, "float"), points(static).astype(np.float32)
    y, expected = code.run("predict", X), static.predict(X.astype(float))
    assert np.all(np.abs(y - expected)[:30] <= code.bounds()) and np.all(code.bounds() < 1e-4 * 6)
    np.testing.assert_allclose(y, expected, rtol=1e-3, atol=1e-4)
    assert code.export.notes[0].split("is off by")[1] in code.export.files[1].read_text()
    if static.domain is not None:
        np.testing.assert_allclose([code.score(row) for row in X], scores(static, X), rtol=1e-4)


def test_dynamic_models(dynamic, tmp_path):
    code, (u, y) = Compiled(dynamic, tmp_path, state=dynamic.initial_state), inputs_and_run(dynamic)
    assert_same(code.run("step", u, code.state()), y)


def test_dynamic_models_in_float(dynamic, tmp_path):
    code, (u, y) = Compiled(dynamic, tmp_path, "float", state=dynamic.initial_state), inputs_and_run(dynamic)
    errors = np.abs(code.run("step", u, code.state()) - y)
    assert np.all(errors[:30] <= code.bounds()) and errors.max() < 1e-4


def test_bad_inputs_give_nan_and_a_code(tmp_path):
    code = Compiled(static_cases()["category"], tmp_path)
    X = np.array([[np.nan, 0, 0], [0, -np.inf, 0], [0, 0, 3], [0, 0, -1], [0, 0, 0.5], [0, 0, 1e300], [1e300, 0, 2]])
    assert np.isnan(code.run("predict", X)[:, 0]).tolist() == code.codes == [1] * 6 + [0]
    assert np.isnan(code.score(X[0]))


def test_two_models_link_into_one_cpp_program(tmp_path):
    cases = static_cases()
    lmnet.export(cases["constant"], tmp_path / "a.c")
    lmnet.export(cases["committee"], tmp_path / "b.c", precision="float")
    main = "int main() { a_real x[A_N_INPUTS] = {0}, y[1]; return a_predict(x, y) || y[0] != 2.5 || B_IN_TIME != 2; }"
    (tmp_path / "main.cpp").write_text(f'#include "a.h"\n#include "b.h"\n{main}\n')
    subprocess.run(
        "gcc -c a.c b.c && g++ -Wall -Werror main.cpp a.o b.o && ./a.out", shell=True, cwd=tmp_path, check=True
    )
    needed = subprocess.run(["nm", "-uj", "a.o", "b.o"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert {name for name in needed.stdout.split() if not name.startswith("_")} <= {"sqrt", "sqrtf", "expf", "memset"}


def test_a_header_of_the_user_is_kept(tmp_path):
    (tmp_path / "m.h").write_text("int mine;")
    with pytest.raises(DataError, match="did not write"):
        lmnet.export(static_cases()["constant"], tmp_path / "m.c")
    assert [path.name for path in tmp_path.iterdir()] == ["m.h"]
