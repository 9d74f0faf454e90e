import numpy as np
import pytest
from export_cases import assert_same, dynamic_cases, inputs_and_run, points, scores, static_cases
from export_runtimes import octave

import lmnet
from lmnet.errors import DataError


def test_static_models(tmp_path):
    cases, script = static_cases(), []
    for name, model in cases.items():
        lmnet.export(model, tmp_path / f"{name}.m")
        results = f"[y_{name}, score_{name}]" if model.domain is not None else f"y_{name}"
        script.append(f"{results} = {name}(x_{name}); column_{name} = {name}(x_{name}(1, :).')")
    script.append(
        "bad = category([NaN 0 0; 0 Inf 0; 0 0 3; 0 0 0.5; 0 0 2]); try, wide([1 2]); catch e, said = e.message; end"
    )
    found = octave(
        tmp_path, "; ".join(script) + "; clear e", **{f"x_{name}": points(model) for name, model in cases.items()}
    )
    for name, model in cases.items():
        assert_same(found[f"y_{name}"], model.predict(points(model)))
        assert_same(found[f"column_{name}"], found[f"y_{name}"][:1])
        if model.domain is not None:
            assert_same(found[f"score_{name}"][:, 0], scores(model, points(model)))
    assert np.isnan(found["bad"][:, 0]).tolist() == [True] * 4 + [False]
    assert "35 column" in found["said"][0]


def test_dynamic_models_in_two_parts_and_as_a_simulink_block(tmp_path):
    cases, script = dynamic_cases(), []
    for name, model in cases.items():
        lmnet.export(model, tmp_path / f"{name}_model.m", state=model.initial_state)
        script.append(f"[a, s] = {name}_model(u_{name}(1:7, :)); y_{name} = [a; {name}_model(u_{name}(8:end, :), s)]")
    block = (tmp_path / "narx_model.m").read_text().split("sample time:\n")[1].splitlines()[:3]
    (tmp_path / "block.m").write_text("\n".join(["function y = block(u)", *(line[1:] for line in block), "end"]))
    script.append("for k = 1:20, stepped(k, :) = block(u_narx(k, :).'); end")
    found = octave(tmp_path, "; ".join(script), **{f"u_{name}": inputs_and_run(one)[0] for name, one in cases.items()})
    for name, model in cases.items():
        assert_same(found[f"y_{name}"], inputs_and_run(model)[1])
    assert_same(found["stepped"], found["y_narx"][:20])


@pytest.mark.parametrize("name", ["my model.m", "2nd.m", "end.m", "exp.m"])
def test_names_that_matlab_cannot_call(name, tmp_path):
    with pytest.raises(DataError, match="Use a name such as"):
        lmnet.export(static_cases()["constant"], tmp_path / name)
