import subprocess
import zipfile
from contextlib import contextmanager
from pathlib import Path

import fmpy
import naive_dynamics
import numpy as np
import pytest
from export_cases import assert_same, dynamic_cases, inputs_and_run, points, scores, static_cases
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

import lmnet


def exported(model, folder, **options):
    path = str(lmnet.export(model, folder / "my plant.fmu", **options).files[0])
    assert validate_fmu(path) == []
    return path


def names(path, causality):
    return [one.name for one in fmpy.read_model_description(path).modelVariables if one.causality == causality]


@contextmanager
def instance(path, start=0.0):
    fmu = fmpy.instantiate_fmu(fmpy.extract(path, Path(path).parent / "unzipped"), fmpy.read_model_description(path))
    fmu.setupExperiment(startTime=start)
    fmu.enterInitializationMode()
    fmu.exitInitializationMode()
    yield fmu
    fmu.freeInstance()


@pytest.mark.parametrize("case", ["committee", "category", "polynomial"])
def test_static_models(case, tmp_path):
    model = static_cases()[case]
    X, path = points(model), exported(model, tmp_path)
    expected = model.predict(X) if model.domain is None else np.column_stack([model.predict(X), scores(model, X)])
    with instance(path) as fmu:
        for k, (row, wanted) in enumerate(zip(X, expected, strict=True)):
            fmu.setReal(range(len(row)), row)
            fmu.doStep(k, 1)
            assert_same(fmu.getReal(range(len(row), len(row) + len(wanted))), wanted)
        fmu.setReal([0], [np.nan])
        with pytest.raises(FMICallException):
            fmu.doStep(len(X), 1)


def test_dynamic_models_in_a_simulation(dynamic, tmp_path):
    path, (u, y), dt = (
        exported(dynamic, tmp_path, state=dynamic.initial_state),
        inputs_and_run(dynamic),
        dynamic.dt or 1,
    )
    times = dt * np.arange(len(u))
    signals = np.rec.fromarrays([times, *u.T], names=["time", *names(path, "input")]) if u.size else None
    result = fmpy.simulate_fmu(path, stop_time=times[-1], input=signals)
    found = np.column_stack([result[name] for name in names(path, "output")[: y.shape[1]]])
    feedthrough = np.any(dynamic.taps[:, 1] == 0)
    assert_same(found, np.vstack([y[:1], y[:-1]]) if feedthrough else y)


def test_any_step_size_and_rollback(tmp_path):
    model = dynamic_cases()["narmax"]
    start = model.initial_state / 2
    y = naive_dynamics.simulate(model, np.tile([0.3, -0.2], (20, 1)), start)
    with instance(exported(model, tmp_path, state=start), start=7.0) as fmu:
        fmu.setReal([0, 1], [0.3, -0.2])
        saved = fmu.getFMUstate()
        copy = fmu.deSerializeFMUstate(fmu.serializeFMUstate(saved))
        for size, state in ((0.025, saved), (0.35, copy), (0.1, saved)):
            fmu.setFMUstate(state)
            for k in range(5):
                fmu.doStep(7 + k * size, size)
                assert_same(fmu.getReal([2, 3]), y[int((k + 1) * size / 0.1 + 1e-9)])
        fmu.freeFMUstate(saved)
        fmu.freeFMUstate(copy)


def test_the_starting_state_is_a_parameter(tmp_path):
    model = dynamic_cases()["no_inputs"]
    result = fmpy.simulate_fmu(exported(model, tmp_path), stop_time=3, start_values={"level[t-1]": -0.4})
    assert_same(result["level"], naive_dynamics.simulate(model, np.zeros((4, 0)), [-0.4])[:, 0])


@pytest.mark.parametrize("model", [dynamic_cases()["narx"], static_cases()["constant"]])
def test_without_a_compiler_the_sources_build_against_the_standard_headers(model, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", str(tmp_path / "absent"))
    written = lmnet.export(model, tmp_path / "m.fmu")
    assert "no binary" in written.notes[-1] and validate_fmu(str(written.files[0])) == []
    with zipfile.ZipFile(written.files[0]) as archive:
        archive.extractall(tmp_path)
    assert not (tmp_path / "binaries").exists()
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{Path(fmpy.__file__).parent / 'c-code'}"]
    subprocess.run(["gcc", *flags, "-c", "sources/wrapper.c"], cwd=tmp_path, check=True)
