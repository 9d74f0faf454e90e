"""A damaged model file gives a model that works, or a message. FUZZ_ROUNDS and FUZZ_SEED search further."""

import io
import json
import os
import random
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from static import samples

import lmnet
from lmnet.errors import LmnetError, ModelFileError

ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", "120")), int(os.environ.get("FUZZ_SEED", "0"))
STRANGE = [None, -1, 0, 1, 2, 2**40, 2**70, 0.5, "", "x", True, [], [[]], [0], {}, {"object": 0}, {"float": "nan"}]
X, Y = samples(60)
RECORD = lmnet.Record(X[:, 0], np.convolve(X[:, 0], 0.5 ** np.arange(20))[:60] + 0.01 * X[:, 1])
MODELS = {
    "tree": lambda: lmnet.LMNRegressor(max_models=3).fit(X, Y).update(X, Y),
    "gaussians": lambda: lmnet.MRCRegressor(max_models=3, metric="full").fit(X, Y).at_size(2),
    "committee": lambda: lmnet.CommitteeRegressor(max_models=2, n_members=2).fit(X, Y),
    "dynamic": lambda: lmnet.NARX(output_lags=1, input_lags=1, max_models=2).fit(RECORD).update(RECORD),
}


@pytest.fixture(scope="module", params=MODELS)
def saved(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.lmn"
    lmnet.save(MODELS[request.param](), path)
    return path


def outputs_of(model):
    return model.simulate(X[:5, 0]) if hasattr(model, "simulate") else model.predict(X[:5])


def use(model):
    assert outputs_of(model).size == 5
    repr(model)
    if hasattr(model, "simulate"):
        model.simulate_interval(X[:5, 0], RECORD)
        model.update(RECORD)
    else:
        assert model.at_size(1).jacobian(X[:5]).size == 10
        model.predict_interval(X[:5])
        model.local_models()
        if model.model_.outputs[0].fitted is None:
            model.expected_error(X[:5])
        model.update(X[:5], Y[:5])


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def swap_a_value(document, integers, chance):
    (node, key), (other, its_key) = chance.choices(list(places(document)), k=2)
    node[key] = json.loads(json.dumps(chance.choice([*STRANGE, other[its_key]])))


def shrink_an_array(document, integers, chance):
    shape = chance.choice([node[key] for node, key in places(document) if key == "shape"])
    axis = chance.randrange(len(shape))
    shape[axis] = chance.choice([0, shape[axis] - 1])


def drop_an_item(document, integers, chance):
    items = chance.choice([node[key] for node, key in places(document["objects"]) if isinstance(node[key], list)])
    del items[-1:]


def refer_to_another_object(document, integers, chance):
    kinds = [entry["type"] for entry in document["objects"]]
    node = chance.choice([node for node, key in places(document) if key == "object"])
    node["object"] = chance.choice([number for number, kind in enumerate(kinds) if kind == kinds[node["object"]]])


def change_an_index(document, integers, chance):
    integers[chance.randrange(len(integers))] = chance.choice([-1, 0, 1, 2, 3, 1000, 2**62])


def test_damaged_bytes_give_the_same_model_or_a_message(saved, tmp_path):
    content, chance = saved.read_bytes(), random.Random(SEED)
    expected, refused = outputs_of(lmnet.load(saved)), 0
    for _ in range(ROUNDS):
        # The zip's directory is at the end, and has no checksum of its own.
        at = chance.choice([chance.randrange(len(content)), len(content) - chance.randrange(1, 260)])
        rest = chance.choice([content[at + 1 :]] * 4 + [b"", content[at + 9 :]])
        (tmp_path / "m.lmn").write_bytes(content[:at] + chance.randbytes(1) + rest)
        try:
            assert_array_equal(outputs_of(lmnet.load(tmp_path / "m.lmn")), expected)
        except ModelFileError:
            refused += 1
    assert refused > ROUNDS / 2


def test_altered_content_gives_a_working_model_or_a_message(saved, tmp_path):
    changes = [swap_a_value, swap_a_value, shrink_an_array, drop_an_item, refer_to_another_object, change_an_index]
    with zipfile.ZipFile(saved) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    chance, refused = random.Random(SEED), 0
    for _ in range(ROUNDS):
        document, integers = json.loads(entries["model.json"]), np.load(io.BytesIO(entries["int64.npy"]))
        chance.choice(changes)(document, integers, chance)
        np.save(pool := io.BytesIO(), integers)
        with zipfile.ZipFile(tmp_path / "m.lmn", "w") as archive:
            for name, content in (entries | {"model.json": json.dumps(document), "int64.npy": pool.getvalue()}).items():
                archive.writestr(name, content)
        try:
            with np.errstate(all="ignore"):
                use(lmnet.load(tmp_path / "m.lmn"))
        except LmnetError:
            refused += 1
    assert ROUNDS / 3 < refused < ROUNDS
