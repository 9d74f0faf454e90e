import numpy as np
import pandas as pd
import pytest

import lmnet
from lmnet.errors import DataError
from lmnet.structure.active import select
from lmnet.structure.overlap import covariance_metrics

rng = np.random.default_rng(0)
X = pd.DataFrame({"a": rng.uniform(0, 10, 400), "b": rng.uniform(-1, 1, 400)})
y = np.sin(X.a / 2) * X.b + np.abs(X.b)


def partition_of(model):
    return model.model_.outputs[0].network.members[0].partition


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize("tilted", [False, True])
def test_given_centres_and_widths_are_in_the_users_units(normalised, tilted):
    centres = pd.DataFrame({"b": [-0.5, 0.0, 0.7], "a": [2.0, 8.0, 5.0]})
    covariance = np.array([[0.25, 0.6 * tilted], [0.6 * tilted, 9.0]])
    widths = covariance[None] if tilted else [0.5, 3.0]
    model = lmnet.NetworkRegressor(partition=centres, widths=widths, normalised=normalised, local="constant", ridge=0)
    offsets = X[["b", "a"]].to_numpy()[:, None] - centres.to_numpy()
    basis = np.exp(-0.5 * np.einsum("rmi,ij,rmj->rm", offsets, np.linalg.inv(covariance), offsets))
    basis /= basis.sum(axis=1, keepdims=True) if normalised else 1
    np.testing.assert_allclose(model.fit(X, y).validity(X), basis, atol=1e-12)
    np.testing.assert_allclose(model.predict(X), y.mean() + basis @ np.linalg.lstsq(basis, y - y.mean())[0], atol=1e-8)


def test_an_array_of_centres_follows_the_order_of_schedule():
    model = lmnet.NetworkRegressor(partition=[[-1, 0], [1, 10]], schedule=["b", "a"]).fit(X, y)
    assert model.validity(pd.DataFrame({"a": [0, 10], "b": [-1, 1]})).argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize(("size", "expected"), [(3, 9), ({"a": 4, "b": 2}, 8), ({"b": 5}, 5)])
def test_a_lattice_has_the_points_asked_for(size, expected):
    assert lmnet.NetworkRegressor(partition="lattice", size=size).fit(X, y).n_local_models_ == expected


def test_a_lattice_grows_only_along_the_axis_that_needs_it():
    model = lmnet.NetworkRegressor(partition="lattice", max_models=9).fit(X, np.sin(X.a) + X.b)
    assert [len(set(axis)) for axis in partition_of(model).centres.T] == [9, 1]


def test_kmeans_finds_the_clusters():
    means = np.array([[0, 0], [5, 1], [1, 6], [7, 7]])
    rows = np.repeat(means, 50, axis=0) + 0.2 * np.random.default_rng(0).normal(size=(200, 2))
    centres = lmnet.NetworkRegressor(size=4).fit(rows, rows[:, 0]).local_models()["centre"]
    assert sorted(centres.round().to_numpy().tolist()) == sorted(means.tolist())


def test_the_metrics_follow_the_neighbours():
    centres = np.array([[0, 0], [1, 1], [2, 2], [-1, -1], [0.3, -0.3], [-0.3, 0.3]])
    radial, axis, full = (covariance_metrics(centres * [2, 1], metric, 1.0)[0] for metric in ("radial", "axis", "full"))
    assert radial[0] == radial[1] and axis[0] < axis[1]
    assert np.linalg.norm(full @ [2, 1]) < 0.8 * np.linalg.norm(full @ [2, -1])
    # The centre at (2, 2) lies behind a nearer one, and does not count.
    np.testing.assert_allclose(covariance_metrics(np.delete(centres, 2, 0) * [2, 1], "full", 1.0)[0], full)


@pytest.mark.parametrize("metric", ["radial", "axis", "full"])
@pytest.mark.parametrize("kind", [lmnet.NetworkRegressor, lmnet.MRCRegressor])
def test_every_metric_fits(kind, metric):
    model = kind(metric=metric, max_models=25).fit(X, y)
    assert model.score(X, y) > 0.96
    assert partition_of(model).metrics.ndim == (3 if metric == "full" else 2)


def test_mrc_puts_its_centres_where_the_function_is_complex():
    x = np.linspace(0, 1, 500)[:, None]
    target = np.sin(30 * x[:, 0] ** 4) + 0.02 * np.random.default_rng(0).normal(size=500)
    centres = lmnet.MRCRegressor().fit(x, target).local_models()["centre"].to_numpy()
    assert (centres > 0.5).sum() > 2 * (centres < 0.5).sum()


@pytest.mark.parametrize("kind", [lmnet.MRCRegressor, lmnet.LHMRegressor])
def test_the_stopping_rules(kind):
    unchecked = kind(max_models=40).fit(X, y).n_local_models_
    model = kind(min_rows=40).fit(X, y)
    assert 2 < model.n_local_models_ < unchecked and model.validity(X).sum(axis=0).min() > 38
    assert 1 < kind(tolerance=100.0).fit(X, 1000 * y).n_local_models_ < unchecked


def test_mrc_merges_only_when_it_prunes():
    def shrinks(prune):
        noisy = y + 0.1 * np.random.default_rng(0).normal(size=len(y))
        stages = lmnet.MRCRegressor(prune=prune).fit(X, noisy).model_.outputs[0].growths[0].stages
        return (np.diff([stage.member.n_local_models for stage in stages]) < 0).any()

    assert shrinks(True) and not shrinks(False)


def test_lhm_keeps_centres_a_minimum_distance_apart():
    sizes = [lmnet.LHMRegressor(min_distance=least, oblique=False).fit(X, y).n_local_models_ for least in (0.6, 0.4, 0)]
    assert sizes[:2] == [1, 4] and sizes[2] > 12


def test_lhm_anneals_its_way_to_an_oblique_bend():
    def direction(**options):
        gate = partition_of(lmnet.LHMRegressor(max_models=2, **options).fit(X, np.abs(X.a / 5 - 1 + X.b))).gates[0, 1:]
        return sorted(np.abs(gate) / np.linalg.norm(gate))

    assert direction(oblique=False) == direction(annealing_steps=0) == [0, 1]
    assert direction() == pytest.approx([0.707, 0.707], abs=0.05)


def test_look_ahead_sees_a_split_that_only_pays_at_the_next():
    rows = np.random.default_rng(0).uniform(-1, 1, (2000, 3))
    target = np.sign(rows[:, 1] * rows[:, 2]) + 0.3 * rows[:, 0]
    greedy, patient = (
        lmnet.LHMRegressor(local="constant", oblique=False, look_ahead=depth, max_models=4).fit(rows, target)
        for depth in (0, 1)
    )
    assert greedy.score(rows, target) < 0.5 < patient.score(rows, target)


def test_active_selection_takes_as_many_rows_from_a_rare_regime_as_from_a_common_one():
    rare = np.arange(10_000) < 300
    rows = select(np.array([rare, ~rare], dtype=float), 300, np.random.default_rng(0))
    assert len(set(rows)) == 300 and 70 < rare[rows].sum() < 130


@pytest.mark.parametrize("kind", [lmnet.MRCRegressor, lmnet.LHMRegressor])
def test_active_selection_beats_a_random_subset_of_uneven_data(kind):
    rng = np.random.default_rng(0)
    rows, test = np.vstack([0.2 * rng.random((4800, 2)), rng.random((200, 2))]), rng.random((500, 2))
    rows, target = rng.permutation(rows), lambda rows: np.sin(6 * rows[:, 0] * rows[:, 1])
    active = kind(active_rows=250, max_models=20).fit(rows, target(rows))
    subset = kind(max_models=20).fit(rows[:250], target(rows[:250]))
    assert np.std(active.predict(test) - target(test)) < 0.5 * np.std(subset.predict(test) - target(test))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lmnet.NetworkRegressor(partition="grid"), "'kmeans' or 'lattice', or a table"),
        (lmnet.NetworkRegressor(partition=5), "must be 'kmeans'"),
        (lmnet.NetworkRegressor(partition=[[1, 2, 3]]), "3 columns, and there are 2"),
        (lmnet.NetworkRegressor(partition={"a": [1, np.nan]}), "centre 1 has no finite number for 'a'"),
        (lmnet.NetworkRegressor(partition={"a": [1, 2]}, widths=[1, -1]), "positive standard deviations"),
        (lmnet.NetworkRegressor(partition={"a": [1, 2]}, size=2), "size is for"),
        (lmnet.NetworkRegressor(widths=1.0), "widths is for"),
        (lmnet.NetworkRegressor(partition="lattice", size=300), "90,000 regimes"),
        (lmnet.NetworkRegressor(partition="lattice", size=40, learning="global"), "at most 3,000 parameters"),
        (lmnet.NetworkRegressor(normalised=False, local=lmnet.LinearModel({"a": 1.0})), "normalised=True"),
        (lmnet.LolimotRegressor(learning=4), "'local' or 'global'"),
        (lmnet.LolimotRegressor(ridge=-1), "ridge=-1"),
        (lmnet.LolimotRegressor(select_terms="yes"), "True or False"),
        (lmnet.HilomotRegressor(smoothness=0), "from 0.2 to 5"),
        (lmnet.MRCRegressor(metric="round"), "metric='round'"),
        (lmnet.LHMRegressor(look_ahead=9), "from 0 to 2"),
    ],
)
def test_mistakes_are_named(model, message):
    with pytest.raises(DataError, match=message):
        model.fit(X, y)
