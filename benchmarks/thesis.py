"""MRC and LHM on rotated squiggle, against the thesis's error and against the clock."""

import harness
import numpy as np
import problems

import lmnet

# The thesis's MRC had this mean absolute error, with this many local models.
THESIS_ERROR, THESIS_MODELS = 0.0043, 62


def main():
    arguments = harness.parser(__doc__, sets=["rotated_squiggle"]).parse_args()
    harness.one_core()
    harness.print_machine()
    splits = problems.splits("rotated_squiggle", most=arguments.splits)
    clock = harness.clock(splits[0])
    rows = []
    for method, kind in (("MRC", lmnet.MRCRegressor), ("LHM", lmnet.LHMRegressor)):
        for most in (THESIS_MODELS, None):
            model = kind(max_models=most, n_jobs=1)
            seconds = harness.fastest(model.fit, splits[0].X, splits[0].y, repeats=2)
            sizes, errors = [], []
            for split in splits:
                sizes.append(model.fit(split.X, split.y).n_local_models_)
                errors.append(np.abs(model.predict(split.X_test) - split.y_test).mean())
            error = np.mean(errors)
            rows.append([method, str(most), np.mean(sizes), error, error / THESIS_ERROR, seconds, seconds / clock])
    headings = ["Method", "max_models", "Local models", "Mean absolute error", "/ thesis's", "Fit, s", "Fit / clock"]
    harness.print_table("Rotated squiggle", headings, rows)


if __name__ == "__main__":
    main()
