"""A fitted model through each export's real runtime. Each gives the outputs, and the score as a last column."""

import json
import subprocess

import casadi
import fmpy
import numpy as np
import onnxruntime
from compiled_export import Compiled
from fmpy.validation import validate_fmu
from scipy.io import loadmat, savemat

import lmnet


def octave(folder, script, **arrays):
    """Runs the script with Octave's own extensions of the language counting as errors."""
    savemat(folder / "in.mat", arrays)
    # Octave counts implicit expansion as an extension, though MATLAB has it too, so only parsing is strict.
    parse = "".join(f"nargin('{path.stem}');" for path in folder.glob("*.m"))
    strict = f"warning('error', 'Octave:language-extension'); {parse} warning('off', 'Octave:language-extension')"
    script = f"load in.mat; {strict}; {script}; save -v7 out.mat"
    subprocess.run(["octave-cli", "--norc", "--no-history", "--quiet", "--eval", script], cwd=folder, check=True)
    return loadmat(folder / "out.mat")


def in_c(model, rows, folder, state=None):
    code = Compiled(model, folder, state=state)
    name, held = ("predict", []) if state is None else ("step", [code.state()])
    pairs = [(code.score(*held, row.copy()), code.run(name, [row], *held)[0]) for row in rows]
    return np.array([[*y, score] for score, y in pairs])


def in_onnx(model, rows, folder, state=None):
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    path = lmnet.export(model, folder / "m.onnx", extrapolation=True, state=state).files[0]
    runtime = onnxruntime.InferenceSession(path, settings)
    if state is None:
        return np.hstack(runtime.run(None, {"x": rows}))
    state, results = np.array([json.loads(runtime.get_modelmeta().custom_metadata_map["initial_state"])]), []
    for row in rows:
        y, state, score = runtime.run(None, {"u": row[None], "state": state})
        results.append([*y[0], *score[0]])
    return np.array(results)


def in_casadi(model, rows, folder, state=None):
    function = lmnet.to_casadi(model, extrapolation=True)
    if state is None:
        return casadi.vertcat(*function(rows.T)).full().T
    start = np.pad(state, (0, len(model.model_.outputs) + 1))
    return casadi.vertcat(*function.mapaccum(len(rows))(start, rows.T)[1:]).full().T


def in_octave(model, rows, folder, state=None):
    lmnet.export(model, folder / "fitted.m", state=state)
    found = octave(folder, f"[y, {'' if state is None else 'state, '}score] = fitted(rows)", rows=rows)
    return np.hstack([found["y"], found["score"]])


def in_fmu(model, rows, folder, state=None):
    path = str(lmnet.export(model, folder / "m.fmu", state=state).files[0])
    assert validate_fmu(path) == []
    fmu = fmpy.instantiate_fmu(fmpy.extract(path, folder / "unzipped"), fmpy.read_model_description(path))
    width, plain, results = rows.shape[1], model.model_, []
    references = range(width, width + len(plain.outputs) + 1)
    dt, on_time = (1, False) if state is None else (plain.dt or 1, np.all(plain.taps[:, 1] > 0))
    fmu.setupExperiment(startTime=0)
    fmu.enterInitializationMode()
    fmu.setReal(range(width), rows[0])
    fmu.exitInitializationMode()
    for k, row in enumerate(rows):
        before = fmu.getReal(references)
        fmu.setReal(range(width), row)
        fmu.doStep(k * dt, dt)
        results.append(before if on_time else fmu.getReal(references))
    fmu.freeInstance()
    return np.array(results)


RUNTIMES = [in_c, in_onnx, in_casadi, in_octave, in_fmu]
