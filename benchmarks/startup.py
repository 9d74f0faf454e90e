"""How long a user waits for `lmnet --help`, and for the first demo, which compiles the kernels."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import harness

LMNET = str(Path(sys.executable).with_name("lmnet"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip-demo", action="store_true", help="leave out the demo, which takes most of the time")
    arguments = parser.parse_args()
    harness.print_machine()
    with tempfile.TemporaryDirectory() as folder:
        # An empty cache makes the first demo compile every kernel, as after an install.
        environment = {**os.environ, "NUMBA_CACHE_DIR": folder}

        def seconds(*command, repeats=5):
            def run():
                subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)

            return harness.fastest(run, repeats=repeats)

        def row(name, taken, yardstick):
            return [name, taken, f"`{yardstick}`", taken / seconds(sys.executable, "-c", yardstick, repeats=3)]

        rows = [
            row("`import lmnet`", seconds(sys.executable, "-c", "import lmnet"), "import numpy"),
            row("`lmnet --help`", seconds(LMNET, "--help"), "import numpy"),
        ]
        if not arguments.skip_demo:
            rows += [
                row(f"{which} `lmnet demo`", seconds(LMNET, "demo", repeats=1), "import sklearn.ensemble")
                for which in ("First", "Second")
            ]
    harness.print_table("Start-up", ["Command", "Seconds", "Against", "Ratio"], rows)


if __name__ == "__main__":
    main()
