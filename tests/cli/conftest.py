from types import SimpleNamespace

import pytest

from lmnet.cli import run


@pytest.fixture
def lmnet_cli(capsys):
    """Runs a command in this process, and returns its exit code and output."""

    def invoke(*arguments):
        with pytest.raises(SystemExit) as stop:
            run([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=captured.out, err=captured.err)

    return invoke
