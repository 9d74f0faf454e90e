"""LOLIMOT and HILOMOT against the clock, and against the errors of the original toolbox."""

import harness
import problems

import lmnet

# Test errors of LMNtool 1.5.1 on the first draw of each set.
ORIGINAL = {
    "mars1": {"LOLIMOT": 0.00970, "HILOMOT": 0.00711, "LMNTrain": 0.00199},
    "mars1_noisy": {"LOLIMOT": 0.0212, "HILOMOT": 0.0224, "LMNTrain": 0.0154},
    "hyperbola4": {"LOLIMOT": 0.00429, "HILOMOT": 0.00240, "LMNTrain": 0.00192},
    "friedman1": {"LOLIMOT": 0.426, "HILOMOT": 0.696, "LMNTrain": 0.311},
}


def main():
    arguments = harness.parser(__doc__, sets=ORIGINAL).parse_args()
    harness.one_core()
    harness.print_machine()
    first = {name: problems.splits(name, most=1)[0] for name in arguments.sets}
    clocks = {name: harness.clock(split) for name, split in first.items()}
    for method, kind in (("LOLIMOT", lmnet.LolimotRegressor), ("HILOMOT", lmnet.HilomotRegressor)):
        rows = []
        for name, split in first.items():
            model = kind(n_jobs=1)
            seconds = harness.fastest(model.fit, split.X, split.y)
            error = problems.rmse(split.y_test, model.predict(split.X_test))
            ratios = error / ORIGINAL[name][method], seconds / clocks[name]
            rows.append([name, model.n_local_models_, error, 1000 * seconds, *ratios])
        errors, times = [row[-2] for row in rows], [row[-1] for row in rows]
        rows.append(["Mean", "", "", "", harness.mean_ratio(errors, floor=0.25), harness.mean_ratio(times)])
        headings = ["Set", "Local models", "Error", "Fit, ms", "Error / original's", "Fit / clock"]
        harness.print_table(method, headings, rows)


if __name__ == "__main__":
    main()
