import numpy as np
import pandas as pd
import pytest
from viewed import bench, named

import lmnet
from lmnet import plot
from lmnet.errors import DataError, UnsuitableError
from lmnet.views import thinning
from lmnet.views.static import meshes

AT = {"speed [rpm]": 2000.0, "load": 4.0, "timing": 0.3}
OF_A_MODEL = ["model", "sections", "partition", "regimes", "tree", "coefficients", "relevance", "sizes"]
WITH_DATA = ["fit", "residuals", "singular_values"]


def rows(**changes):
    names = {"speed": "speed [rpm]"}
    return pd.DataFrame(AT | {names.get(name, name): np.ravel(values) for name, values in changes.items()})


@pytest.mark.parametrize("kind", ["surface", "map"])
def test_surface_and_map_are_the_predictions(model, kind):
    sheet = plot.model(model, inputs=["timing", "speed"], at=AT, kind=kind).data[0]
    x, y = np.meshgrid(sheet.x, sheet.y)
    np.testing.assert_allclose(np.ravel(sheet.z), model.predict(rows(timing=x, speed=y)))


def test_data_is_shifted_to_the_operating_point(model, table):
    (dots,) = named(plot.model(model, table, inputs="load", at=AT), "measured, shifted to this operating point")
    residuals = table["torque [Nm]"] - model.predict(table.iloc[:, :3])
    np.testing.assert_allclose(dots.y, model.predict(rows(load=table["load"])) + residuals)


def test_with_one_input_the_data_is_drawn_as_measured(table):
    X, y = table[["load"]], table["torque [Nm]"]
    (dots,) = named(plot.model(lmnet.LolimotRegressor(max_models=3).fit(X, y), X, y), "measured")
    np.testing.assert_allclose([dots.x, dots.y], [X["load"], y])


def test_sections_show_prediction_interval_and_extrapolation(model):
    figure = plot.sections(model, AT, coverage=0.8)
    parts = [named(figure, name) for name in ("the model", "80&#37; interval", "outside the training data")]
    for name, curve, band, shade in zip(AT, *parts, strict=True):
        X = rows(**{name: curve.x})
        lower, upper = model.predict_interval(X, 0.8)
        np.testing.assert_allclose(curve.y, model.predict(X))
        np.testing.assert_allclose(band.y, [*upper, *lower[::-1]])
        shaded = ((curve.x >= shade.x[::4, None]) & (curve.x <= shade.x[2::4, None])).any(axis=0)
        assert shaded[0] and not shaded.all()
        np.testing.assert_array_equal(shaded, model.extrapolation(X) > 1)


def test_the_partition_shows_validities(model):
    for curve in plot.partition(model, inputs="load", at=AT).data[:-1]:
        np.testing.assert_allclose(curve.y, model.validity(rows(load=curve.x))[:, curve.customdata[0]])
    picture, *_, labels = plot.partition(model, inputs=["speed", "load"], at=AT).data
    x, y = np.meshgrid(picture.x, picture.y)
    np.testing.assert_array_equal(picture.customdata.ravel(), model.validity(rows(speed=x, load=y)).argmax(axis=1))
    assert list(labels.text) == [str(one) for one in model.validity(rows(speed=labels.x, load=labels.y)).argmax(axis=1)]


def test_ellipsoids_stand_at_the_regimes_centres(model):
    mesh = plot.regimes(model, inputs=list(AT)).data[0]
    nodes = pd.DataFrame({"x": mesh.x, "y": mesh.y, "z": mesh.z}).groupby(mesh.customdata)
    np.testing.assert_allclose((nodes.min() + nodes.max()) / 2, model.local_models()["centre"])


@pytest.mark.parametrize("kind", [lmnet.LolimotRegressor, lmnet.HilomotRegressor])
def test_the_tree_names_its_split_and_puts_lower_values_on_top(kind):
    X = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (400, 2)), columns=["a", "b"])
    model = kind(max_models=2).fit(X, abs(X["b"] - 5))
    _, gates, leaves = plot.tree(model).data
    name, place = gates.text[0].split(" &lt; ")
    assert name == "b" and float(place) == pytest.approx(5, abs=0.3)
    assert model.local_models()["centre", "b"][list(leaves.customdata)].is_monotonic_increasing


def test_coefficients_are_those_of_the_table(model):
    figure = plot.coefficients(model)
    shown = [[float(cell.replace(",", "")) for cell in row] for row in figure.data[0].text]
    np.testing.assert_allclose(shown, model.local_models()["coefficient"].T, rtol=6e-3)
    assert figure.layout.yaxis.ticktext == ("intercept", "speed", "load", "timing")


def test_relevance_is_sorted_with_its_names(model):
    figure, shares = plot.relevance(model), dict(zip(["speed", "load", "timing"], model.feature_importances_))  # noqa: B905
    assert list(figure.data[0].x) == [shares[name] for name in figure.layout.yaxis.ticktext]
    assert list(figure.data[0].x) == sorted(shares.values(), reverse=True)


def test_singular_values_of_one_linear_model(table):
    X = table.iloc[:, :3].assign(timing=table["load"] + table["timing"])
    model = lmnet.LolimotRegressor(max_models=1).fit(X, table.iloc[:, 3])
    values = np.linalg.svd(((X - X.mean()) / X.std(ddof=0)).assign(one=1), compute_uv=False)
    np.testing.assert_allclose(plot.singular_values(model, X, table.iloc[:, 3]).data[0].y, values / values[0])


def test_measured_against_predicted_has_each_set_of_rows(result, table):
    training, held_out, test = plot.fit(result).data[1::2]
    np.testing.assert_allclose([training.x, training.y], [result.best.predict(table.iloc[:, :3]), table.iloc[:, 3]])
    np.testing.assert_allclose(held_out.x, result.held_out[result.best_name][held_out.customdata - 1, 0])
    assert test.name == f"test: error {result.table.loc[result.best_name, 'test_error']:.3g} Nm"


def test_residuals_with_histogram_and_predicted_errors(model, table):
    figure, X = plot.residuals(model, table[:20]), table.iloc[:20, :3]
    worst, mean, dots, largest, bars = figure.data
    residuals = table.iloc[:20, 3].to_numpy() - model.predict(X)
    np.testing.assert_allclose(dots.y, residuals)
    assert largest.customdata[0] == np.abs(residuals).argmax() + 1
    assert bars.x.sum() == 20
    np.testing.assert_allclose(mean.y[:40:2], model.expected_error(X, "mean_absolute"))
    np.testing.assert_allclose(worst.y[:40:2], model.expected_error(X, "worst"))


def test_rows_keep_their_numbers_when_some_are_missing(model, table):
    gappy = table.copy()
    gappy.iloc[2, 0], gappy.iloc[9, 3] = np.nan, 1000
    figure = plot.residuals(model, gappy, against="load")
    assert named(figure, "largest")[0].customdata[0] == 10
    assert "missing values: 1 row" in figure.layout.title.subtitle.text.replace("<br>", " ")


def test_sizes_mark_each_methods_choice(result):
    for name in result.models:
        curve = named(plot.sizes(result), name)[0]
        (chosen,) = np.flatnonzero(curve.marker.size)
        assert curve.y[chosen] == pytest.approx(result.table.loc[name, "training_error"])
        assert curve.text[chosen] == f"{result.models[name].n_local_models_} local models"


def test_comparison_and_folds_agree_with_the_result(result, table):
    figure = plot.comparison(result)
    assert figure.layout.yaxis.ticktext[0] == f"<b>{result.best_name}</b>"
    np.testing.assert_allclose(named(figure, "test")[0].x, np.sort(result.table["test_error"]))
    squares = (result.held_out[result.best_name][:, 0] - table.iloc[:, 3]) ** 2
    np.testing.assert_allclose(plot.folds(result).data[0].y, squares.groupby(result.folds).mean(skipna=False) ** 0.5)


def test_axes_carry_names_and_units(table):
    data = table.rename(columns={"load": "load (mean)"})
    data.attrs["units"] = {"load (mean)": "bar"}
    result = lmnet.train(data, methods="lolimot", max_models=2, n_jobs=1)
    scene = plot.model(result, inputs=[0, 1]).layout.scene
    assert [scene[f"{one}axis"].title.text for one in "xyz"] == ["speed [rpm]", "load (mean) [bar]", "torque [Nm]"]
    assert plot.residuals(result).layout.yaxis.title.text == "measured − predicted [Nm]"


def test_a_category_has_its_levels_as_ticks(hostile):
    figure = plot.sections(hostile, inputs="kind")
    assert figure.layout.xaxis.ticktext == ("&lt;b&gt;odd&lt;/b&gt;", 'even"')


def test_output_picks_one_of_several(table):
    X, Y = table.iloc[:, :2], table.iloc[:, 2:]
    model = lmnet.LolimotRegressor(max_models=3).fit(X, Y)
    np.testing.assert_allclose(plot.fit(model, table, output="torque").data[1].x, model.predict(X)[:, 1])


@pytest.mark.parametrize(
    "estimator",
    [
        lmnet.CommitteeRegressor(max_models=3, n_jobs=1),
        lmnet.LMNRegressor(max_models=3),
        lmnet.MRCRegressor(max_models=3),
        lmnet.LHMRegressor(max_models=3),
        lmnet.PolynomialRegressor(),
        lmnet.HilomotRegressor(local="constant", max_models=3),
        lmnet.LolimotRegressor(local="quadratic", max_models=3, schedule=[0]),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_every_kind_of_model_is_drawn_from_its_file(estimator, tmp_path):
    data = bench(120).assign(still=1.0, kind=list("abc") * 40)
    lmnet.save(estimator.fit(data.drop(columns="torque [Nm]"), data["torque [Nm]"]), tmp_path / "m.lmn")
    for name in OF_A_MODEL + WITH_DATA:
        try:
            assert getattr(plot, name)(tmp_path / "m.lmn", *[data] * (name in WITH_DATA)).data
        except UnsuitableError:
            assert name == "tree"


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda model: plot.fit(model), "needs data"),
        (lambda model: plot.model(model, inputs="sped"), "sped"),
        (lambda model: plot.model(model, inputs=[0, 1, 2]), "up to 2"),
        (lambda model: plot.sections(model, {"load": "much"}), "load"),
        (lambda model: plot.sections(model, coverage=90), "coverage"),
        (lambda model: plot.tree(model, member=1), "member=1"),
        (lambda model: plot.steps(model), "for dynamic models"),
        (lambda model: plot.folds(model), "lmnet.train"),
        (lambda model: plot.model(3), "not a int"),
    ],
)
def test_mistakes_are_named(model, draw, message):
    with pytest.raises(DataError, match=message):
        draw(model)


def test_thinning_keeps_the_extremes():
    values = np.random.default_rng(0).normal(size=100_003)
    assert set(np.argsort(-np.abs(values))[:50]) <= set(thinning.with_worst(values, 500))
    assert {values.argmin(), values.argmax()} <= set(kept := thinning.outline(values, 500)) and len(kept) <= 500


def test_a_clipped_mesh_has_the_area_of_its_part():
    x, y = (values.ravel() for values in np.meshgrid(*[np.linspace(0, 1, 8)] * 2))
    nodes, faces = meshes.clipped(np.array([x, y, 0 * x]), meshes.grid_faces(8, 8), 0.6 - x - 2 * y)
    a, b, c = nodes.T[faces]
    assert np.cross(b - a, c - a)[:, 2].sum() / 2 == pytest.approx(0.6 * 0.3 / 2)
