"""lmnet as an administrator installs it, and as a user interrupts it."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from static import table

import lmnet

FIT = """
import lmnet, numpy as np
X = np.linspace(0, 1, 30)[:, None]
print(lmnet.__file__, lmnet.PolynomialRegressor().fit(X, X[:, 0] ** 2).predict([[3.0]])[0], sep="\\n")
"""


def test_it_works_where_no_cache_can_be_written(tmp_path):
    package = tmp_path / "site" / "lmnet"
    shutil.copytree(Path(lmnet.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but a file in a folder's place stops everyone.
    for folder in {path.parent for path in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    before = sorted(tmp_path.rglob("*"))
    blocked = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    environment = {**os.environ, **blocked, "PYTHONPATH": str(package.parent)}
    done = subprocess.run([sys.executable, "-c", FIT], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stderr == ""
    source, prediction = done.stdout.splitlines()
    assert Path(source).parent == package
    assert float(prediction) == pytest.approx(9)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_training_leaves_the_old_model_and_no_traceback(tmp_path, number):
    table(3000).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "model.lmn").write_text("old")
    # A shell starts background jobs with Ctrl-C ignored. Progress is logged at once, to show that fitting is under way.
    program = (
        "import signal, lmnet.cli; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "lmnet.cli.console._LOG_SECONDS = 0; lmnet.cli.main()"
    )
    command = [sys.executable, "-c", program, "train", "data.csv", "-o", "model.lmn", "--jobs", "2"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any("local models" in line for line in process.stderr)
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert (tmp_path / "model.lmn").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "model.lmn"]
