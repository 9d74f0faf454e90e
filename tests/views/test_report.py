import numpy as np
import pytest
from viewed import HOSTILE, bench, charts_of, numbers, summary_of

import lmnet
from lmnet.cli import run
from lmnet.errors import DataError


def reported(data, tmp_path, **options):
    result = lmnet.train(data, methods="hilomot", max_models=8, n_jobs=1, **options)
    return lmnet.report(result, tmp_path / "report.html")


def test_it_opens_with_recommendation_and_error(result, tmp_path):
    path = lmnet.report(result, tmp_path / "report.html")
    summary = summary_of(path)
    assert f"Use the model “{result.best_name}”" in summary
    assert f"off by about {result.table.loc[result.best_name, 'test_error']:.3g} Nm" in summary
    assert "stands out" in summary
    static = "model map sections relevance fit residuals partition regimes tree coefficients singular-values"
    assert set(charts_of(path)) == {*static.split(), "sizes", "comparison", "folds"}


def test_the_report_of_identify(identified, tmp_path):
    path = lmnet.report(identified, tmp_path / "report.html")
    error = identified.table.loc[identified.best_name, "free_run_test_error"]
    assert f"level to be off by about {error:.3g} m" in summary_of(path)
    assert set(charts_of(path)) >= {"simulation-test", "horizon", "correlations", "steps", "phase", "poles"}


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data.assign(y=data.iloc[:, 3] + 200 * (data.index == 41)).drop(columns="torque [Nm]"), " 42"),
        (lambda data: data.mask(np.eye(*data.shape, dtype=bool)), "missing values"),
        (lambda data: data.iloc[np.arange(400) % 300], "100 of the 400 training rows repeat"),
        (lambda data: data.assign(timing=2 * data["load"]), "load with timing"),
        (lambda data: data.assign(timing=data.iloc[:, 3]), "timing is all but a copy of torque"),
        (lambda data: data[:12], "12 rows are few"),
        (lambda data: data.assign(**{"torque [Nm]": np.arange(300.0) // 30}), "Neighbouring rows"),
        (lambda data: data.assign(**{"torque [Nm]": 1.0}), "nothing to learn"),
    ],
)
def test_what_is_wrong_with_the_data_is_said(spoil, words, tmp_path):
    assert words in summary_of(reported(spoil(bench()), tmp_path))


def test_test_rows_that_were_trained_on_are_noticed(table, tmp_path):
    assert "50 of the 50 test rows are also training rows" in summary_of(reported(table, tmp_path, test=table[:50]))


def test_each_output_has_its_figures(table, tmp_path):
    charts = charts_of(reported(table, tmp_path, target=["timing", "torque [Nm]"]))
    assert [one["layout"]["scene"]["zaxis"]["title"]["text"] for one in charts["model"]] == ["timing", "torque [Nm]"]


def test_many_rows_keep_it_small_and_the_worst_in_sight(tmp_path):
    data = bench(100_000)
    data.iloc[[7, 76_543], 3] += [300, -400]
    path = reported(data, tmp_path)
    assert path.stat().st_size < 7e6
    chart = charts_of(path)["residuals"][0]
    (dots,) = (trace for trace in chart["data"] if trace.get("name") == "residual")
    assert {8, 76_544} <= set(numbers(dots["x"]))
    assert chart["layout"]["yaxis"]["range"][0] < numbers(dots["y"]).min() < -380


def test_it_does_not_overwrite_data(result, tmp_path):
    (path := tmp_path / "data.csv").write_text("a,b\n")
    with pytest.raises(DataError, match="would overwrite"):
        lmnet.report(result, path)
    assert path.read_text() == "a,b\n"


def test_the_command_writes_one(table, tmp_path):
    table[:40].to_csv(tmp_path / "bench.csv", index=False)
    with pytest.raises(SystemExit) as stop:
        run(["train", str(tmp_path / "bench.csv"), "--max-models", "2", "--report", str(tmp_path / "r.html")])
    assert not stop.value.code
    assert "torque" in summary_of(tmp_path / "r.html")


def test_a_model_shows_its_variables_as_text(hostile):
    text, html = str(hostile.best), hostile.best._repr_html_() + hostile._repr_html_()
    assert all(name in text for name in HOSTILE) and f"{hostile.best.n_local_models_} local models" in text
    assert "&lt;/script&gt;" in html and not any(tag in html for tag in ("</script>", "<img", "<i>"))
    assert str(lmnet.LolimotRegressor()) == "LolimotRegressor()"


def test_offline_in_a_browser_names_are_text(hostile, visit, tmp_path):
    path = lmnet.report(hostile, tmp_path / "report.html", title=HOSTILE[1])
    page = visit(path.as_uri())
    page.wait_for_selector("body[data-drawn]")
    assert page.locator(".chart.js-plotly-plot").count() == sum(map(len, charts_of(path).values()))
    assert page.locator("h1").inner_text() == "Model of <i>y</i>"
    assert set(HOSTILE) <= set(page.locator("[data-name=variables] td").all_text_contents())
    assert {HOSTILE[0], HOSTILE[2], "<b>odd</b>"} <= set(page.locator("[data-name=sections] text").all_text_contents())
    assert page.locator(".page :is(b, i, img)").count() == 0 and page.evaluate("window.struck") is None


def test_the_dynamic_report_fits_a_narrow_window(identified, visit, tmp_path):
    page = visit(lmnet.report(identified, tmp_path / "report.html").as_uri())
    page.set_viewport_size({"width": 380, "height": 800})
    page.wait_for_selector("body[data-drawn]")
    page.wait_for_function("[...document.querySelectorAll('.chart')].every((one) => one.layout.width < 380)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
