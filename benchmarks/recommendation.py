"""The test error of `train`'s recommendation, against the best method in its own table and the original's LMNTrain."""

import math
from collections import Counter

import harness
import numpy as np
import pandas as pd
import problems
from classic import ORIGINAL

import lmnet


def train(split, n_jobs):
    training, test = np.column_stack([split.X, split.y]), np.column_stack([split.X_test, split.y_test])
    return lmnet.train(training, test=test, target=-1, inputs=range(split.X.shape[1]), n_jobs=n_jobs)


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="threads for train (1)")
    arguments = parser.parse_args()
    harness.one_core()
    harness.print_machine()
    train(problems.splits("mars1_noisy")[0], arguments.jobs)  # Loads the kernels.
    rows = []
    for name in harness.available(arguments):
        harness.log(name)
        splits = problems.splits(name, arguments.data, arguments.splits)
        results, seconds = zip(*(harness.timed(train, split, arguments.jobs) for split in splits), strict=True)
        chosen = [result.table.test_error[result.best_name] for result in results]
        # Every error is a mean over the splits, since on one split the lowest is partly luck.
        errors = pd.DataFrame([result.table.test_error for result in results]).mean(skipna=False)
        names = Counter(result.best_name for result in results).most_common()
        original = ORIGINAL.get(name, {}).get("LMNTrain", math.nan)
        summary = [", ".join(f"{method} ({count})" for method, count in names), np.mean(chosen), errors.idxmin()]
        rows.append([name, *summary, np.mean(seconds), np.mean(chosen) / errors.min(), chosen[0] / original])
    originals = [row[-1] for row in rows if not math.isnan(row[-1])]
    means = harness.mean_ratio(row[-2] for row in rows), harness.mean_ratio(originals, 0.25) if originals else ""
    headings = ["Set", "Recommended (splits)", "Error", "Best in table", "Seconds", "Error / best", "/ LMNTrain's"]
    harness.print_table("The recommendation of `train`", headings, [*rows, ["Mean", "", "", "", "", *means]])


if __name__ == "__main__":
    main()
