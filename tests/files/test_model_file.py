import json
import pickle
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from static import each_kind, samples, small, table

import lmnet
from lmnet.errors import DataError, ModelFileError
from lmnet.files import model_file


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.lmn"
    lmnet.save(lmnet.LMNRegressor(max_models=3).fit(*samples(60)), path)
    return path


def rewritten(source, target, change):
    """A copy whose document `change` has edited."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        document = json.loads(old.read("model.json"))
        change(document)
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == "model.json" else old.read(name))
    return target


def fields_of(document, kind):
    return next(entry["fields"] for entry in document["objects"] if entry["type"] == kind)


@each_kind
def test_a_model_comes_back_to_the_bit(kind, tmp_path):
    frame = table().assign(fuel=np.resize(["Öl", "gas", 'a"b'], 200)).rename(columns={"load": "λ [-]"})
    frame.attrs["units"] = {"speed": "1/min"}
    X, Y = frame.drop(columns="torque"), frame[["torque"]].assign(twice=2 * frame.torque)
    model = small(kind, regressors=["speed", "λ [-]"], random_state=3).fit(X, Y)
    lmnet.save(model, tmp_path / "a.lmn")
    loaded = lmnet.load(tmp_path / "a.lmn")
    assert type(loaded) is kind
    assert loaded.get_params() == model.get_params()
    assert loaded.feature_names_in_.tolist() == list(X)
    assert loaded.model_.inputs[0].unit == "1/min"
    for question in ("predict", "jacobian", "predict_interval", "extrapolation"):
        assert_array_equal(getattr(loaded, question)(X), getattr(model, question)(X))
    size = model.model_.outputs[0].growths[0].stages[0].member.n_local_models + 1
    assert_array_equal(loaded.at_size(size).predict(X), model.at_size(size).predict(X))
    lmnet.save(loaded, tmp_path / "b.lmn")
    assert (tmp_path / "a.lmn").read_bytes() == (tmp_path / "b.lmn").read_bytes()


def test_the_arrays_open_with_numpy_alone(saved):
    with np.load(saved, allow_pickle=False) as archive:
        assert archive["float64"].dtype == float


def test_only_a_fitted_model_is_saved(tmp_path):
    with pytest.raises(DataError, match="fitted lmnet model"):
        lmnet.save({}, tmp_path / "m.lmn")
    with pytest.raises(ValueError, match="not fitted"):
        lmnet.save(lmnet.LolimotRegressor(), tmp_path / "m.lmn")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("content", [b"", b"speed,load\n1,2\n", pickle.dumps({}), b"PK\x05\x06" + bytes(18)])
def test_another_kind_of_file_is_named(tmp_path, content):
    (tmp_path / "m.lmn").write_bytes(content)
    with pytest.raises(ModelFileError, match=r"m\.lmn is not an lmnet model file"):
        lmnet.load(tmp_path / "m.lmn")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda document: document.update(version=2), "newer lmnet, in format version 2"),
        (lambda document: fields_of(document, "Model").update(method="Future"), "needs a newer lmnet"),
        (lambda document: fields_of(document, "Model").update(method="train"), "needs a newer lmnet"),
        (lambda document: fields_of(document, "Model").update(novelty=1), "newer lmnet"),
        (lambda document: fields_of(document, "Model").update(method="NARX"), "damaged"),
        (lambda document: document["objects"][0].update(type="Popen"), "damaged"),
        (lambda document: fields_of(document, "Member").update(terms=[[], [0], [99]]), "damaged"),
        (lambda document: fields_of(document, "Noise").update(columns=[True, True, True]), "damaged"),
        (lambda document: fields_of(document, "Noise")["by_regime"].update(shape=[1]), "damaged"),
        (lambda document: document.update(root=None), "holds no model"),
    ],
)
def test_a_newer_or_altered_file_gets_a_clear_message(saved, tmp_path, change, words):
    with pytest.raises(ModelFileError, match=words):
        lmnet.load(rewritten(saved, tmp_path / "m.lmn", change))


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ModelFileError, match="The limit for a model file"):
        lmnet.load(saved)


def test_a_small_file_cannot_describe_a_vast_model(saved, tmp_path):
    def repeat(document):
        for kind, field in (("Network", "members"), ("Output", "growths"), ("Model", "outputs")):
            fields_of(document, kind)[field] *= 5000
        fields_of(document, "Output").update(accuracy=None)

    with pytest.raises(ModelFileError, match="describes more than"):
        lmnet.load(rewritten(saved, tmp_path / "m.lmn", repeat))
