import json

import numpy as np
import onnx
import onnxruntime
import pytest
from export_cases import assert_same, inputs_and_run, points, scores, static_cases

import lmnet


def session(model, folder, **options):
    lmnet.export(model, folder / "m.onnx", **options)
    onnx.checker.check_model(str(folder / "m.onnx"), full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(folder / "m.onnx"), settings)


def test_static_models_at_any_batch_size(static, tmp_path):
    runtime, X = session(static, tmp_path, extrapolation=static.domain is not None), points(static)
    for rows in (len(X), 1, 0):
        y, *score = runtime.run(None, {"x": X[:rows]})
        assert y.shape == (rows, len(static.outputs))
        assert_same(y, static.predict(X)[:rows])
        if static.domain is not None:
            assert_same(score[0][:, 0], scores(static, X)[:rows])
    assert json.loads(runtime.get_modelmeta().custom_metadata_map["inputs"]) == [one.name for one in static.inputs]


def test_static_models_in_float(static, tmp_path):
    X = points(static).astype(np.float32)
    (y,) = session(static, tmp_path, precision="float").run(None, {"x": X})
    assert y.dtype == np.float32
    np.testing.assert_allclose(y, static.predict(X.astype(float)), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("precision", ["double", "float"])
def test_dynamic_models(dynamic, precision, tmp_path):
    runtime, (u, expected) = (
        session(dynamic, tmp_path, precision=precision, state=dynamic.initial_state),
        inputs_and_run(dynamic),
    )
    real, tolerance = (np.float64, 1e-11) if precision == "double" else (np.float32, 1e-4)
    state = np.array([json.loads(runtime.get_modelmeta().custom_metadata_map["initial_state"])] * 2, real)
    for now, wanted in zip(u, expected, strict=True):
        y, state = runtime.run(["y", "next_state"], {"u": np.array([now, now], real), "state": state})
        np.testing.assert_allclose(y, [wanted, wanted], rtol=tolerance, atol=tolerance)


def test_only_bad_rows_give_nan(tmp_path):
    X = np.array([[np.nan, 0, 0], [0, -np.inf, 0], [0, 0, 3], [0, 0, 0.5], [0, 0, np.nan], [0, 0, 2]])
    for result in session(static_cases()["category"], tmp_path, extrapolation=True).run(None, {"x": X}):
        assert np.isnan(result[:, 0]).tolist() == [True] * 5 + [False]
