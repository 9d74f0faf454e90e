import numpy as np
import pandas as pd
import pytest
from viewed import HOSTILE, numbers

import lmnet

pytest.importorskip("dash")

AT = {"speed [rpm]": 2000, "load": 4, "timing": 0.3}


def started(*models, **options):
    return lmnet.explore(*models, port=0, browser=False, block=False, **options)


@pytest.fixture(scope="module")
def url(result):
    with started(result) as explorer:
        yield explorer.url


def settled(page, selector=".main-svg"):
    page.wait_for_selector(f"#blocks[aria-busy=false] {selector}")
    return page


def slide(page, at):
    for name, value in at.items():
        page.get_by_role("slider", name=name).fill(str(value))
    settled(page)


def choose(page, menu, option):
    page.click(f"#{menu}")
    page.get_by_role("option", name=option, exact=True).last.click()


def show(page, tab, figure):
    page.locator("#tab").get_by_text(tab).click()
    settled(page, f"[data-name={figure}] .main-svg")


def readings(page):
    return [float(text) for text in page.locator("#readout output").all_inner_texts()]


def traces(page, name):
    return page.locator(f"[data-name={name}] .chart").evaluate("(element) => element.chart.data")


def pixel(page, name, x, y):
    place = """(element, [x, y]) => {
      const { xaxis, yaxis } = element._fullLayout, { left, top } = element.getBoundingClientRect();
      return [left + xaxis._offset + xaxis.c2p(x), top + yaxis._offset + yaxis.c2p(y)];
    }"""
    return page.locator(f"[data-name={name}] .chart").evaluate(place, [x, y])


def test_sliders_move_the_numbers_and_pictures_of_their_own_tab_only(url, visit, result):
    page, other = settled(visit(url)), settled(visit(url))
    slide(other, AT)
    slide(page, at := AT | {"timing": 0.9})
    slide(other, {"load": 5})
    predict = result.best.predict
    assert readings(page) == pytest.approx(predict(pd.DataFrame([at])), rel=1e-5)
    assert readings(other) == pytest.approx(predict(pd.DataFrame([AT | {"load": 5}])), rel=1e-5)
    x, y, z = (numbers(traces(page, "model")[0][letter]) for letter in "xyz")
    np.testing.assert_allclose(z, predict(pd.DataFrame(at | {"speed [rpm]": x, "load": y})), atol=1e-3)
    curves = [trace for trace in traces(page, "sections") if trace["name"] == result.best_name]
    for name, curve in zip(at, curves, strict=True):
        np.testing.assert_allclose(curve["y"], predict(pd.DataFrame(at | {name: curve["x"]})))


def test_curves_that_were_moved_directly_stand_where_plotly_puts_them(url, visit):
    page = settled(visit(url))
    compare = """async (element) => {
      const boxes = () => [...element.querySelectorAll(".scatterlayer :is(.js-line, .point)")]
        .map((path) => path.getBoundingClientRect()).flatMap((box) => [box.top, box.bottom, box.left]);
      const before = boxes(), slider = document.querySelectorAll("[type=range]")[2];
      slider.stepUp(40);
      slider.dispatchEvent(new Event("input", { bubbles: true }));
      await new Promise((done) => document.addEventListener("lmnet-drawn", done));
      const moved = boxes();
      await Plotly.react(element, element.chart.data, element.layout);
      return [before, moved, boxes()];
    }"""
    before, moved, redrawn = page.locator("[data-name=sections] .chart").evaluate(compare)
    assert moved == pytest.approx(redrawn, abs=1) and moved != pytest.approx(before, abs=1)


def test_models_and_sizes_are_compared(url, visit, result):
    page = settled(visit(url))
    slide(page, AT)
    choose(page, "other", "lolimot")
    settled(page, "[data-name=difference]")
    size = page.locator("#size-field input[type=number]:visible")
    size.fill("2")
    size.press("Enter")
    page.locator("#readout").get_by_text("at size 2").wait_for()
    models = result.best.at_size(2), result.models["lolimot"]
    assert readings(page) == pytest.approx([one.predict(pd.DataFrame([AT]))[0] for one in models], rel=1e-5)


def test_a_clicked_regime_shows_its_local_model(url, visit, result):
    page = settled(visit(url))
    show(page, "Regimes", "partition")
    labels, table = traces(page, "partition")[-1], page.locator("[data-name=local-model]")
    index = next(k for k, text in enumerate(labels["text"]) if "<b>" not in text)
    regime = labels["customdata"][index]
    page.mouse.move(*(spot := pixel(page, "partition", labels["x"][index], labels["y"][index])))
    page.wait_for_selector(".hovertext")
    page.mouse.click(*spot)
    table.get_by_text(f"The local model of regime {regime}").wait_for()
    shown = table.locator("table").first.locator("td:nth-child(2)").all_inner_texts()
    assert list(map(float, shown)) == pytest.approx(list(result.best.local_models()["coefficient"].iloc[regime]), 1e-4)


def test_a_selected_stretch_is_found_in_the_operating_space(url, visit, table):
    page = settled(visit(url))
    show(page, "Residuals", "residuals")
    page.mouse.move(*pixel(page, "residuals", 100, 0))
    page.mouse.down()
    page.mouse.move(*pixel(page, "residuals", 150, 0), steps=3)
    page.mouse.up()
    page.get_by_text("are marked").wait_for()
    marked = traces(settled(page), "operating-space")[1]
    rows = np.array(marked["customdata"])
    assert rows[[0, -1]] == pytest.approx([100, 150], abs=2)
    np.testing.assert_allclose([marked["x"], marked["y"]], table.iloc[rows - 1, :2].T)


def test_files_open_in_one_tab_and_a_bad_one_gives_a_message(visit, model, table, tmp_path):
    lmnet.save(model, tmp_path / "bench.lmn")
    table.to_csv(tmp_path / "bench.csv", index=False)
    table.drop(columns="load").to_csv(tmp_path / "other.csv", index=False)
    (tmp_path / "<b>cut.lmn").write_bytes((tmp_path / "bench.lmn").read_bytes()[:200])
    with started() as explorer:
        page = visit(explorer.url)
        page.get_by_text("or drop one").wait_for()
        page.set_input_files("#file", tmp_path / "<b>cut.lmn")
        page.locator("#upload-notice").get_by_text("<b>cut.lmn").wait_for()
        page.set_input_files("#file", [tmp_path / "bench.lmn", tmp_path / "bench.csv"])
        page.get_by_text("measured, shifted").wait_for()
        slide(page, AT)
        assert readings(page) == pytest.approx(model.predict(pd.DataFrame([AT])), rel=1e-5)
        page.set_input_files("#file", tmp_path / "other.csv")
        page.locator("#notice").get_by_text("other.csv does not suit bench.lmn").wait_for()
        visit(explorer.url).get_by_text("or drop one").wait_for()


def test_names_are_text_in_every_view(visit, hostile):
    with started(hostile) as explorer:
        page = settled(visit(explorer.url))
        assert page.locator("#sliders label").all_text_contents() == [*HOSTILE, "kind"]
        page.get_by_label("kind").select_option('even"')
        slide(page, at := dict(zip(HOSTILE, AT.values(), strict=True)))
        assert readings(page) == pytest.approx(hostile.best.predict(pd.DataFrame([at | {"kind": 'even"'}])), rel=1e-5)
        for tab, figure in (("Regimes", "tree"), ("Residuals", "residuals"), ("Sizes", "relevance")):
            show(page, tab, figure)
            assert HOSTILE[0] in page.locator("#blocks").text_content()
            assert page.locator("b, i, img").count() == 0
        assert page.evaluate("window.struck") is None


def test_a_dynamic_model_steps_from_the_operating_point(visit, identified, record):
    with started(identified) as explorer:
        page, model = settled(visit(explorer.url)), identified.best
        slide(page, {"pump [V]": 0.7})
        assert readings(page) == pytest.approx(model.equilibrium([0.7]), rel=1e-5)
        response = model.step_response(0, [0.7], np.ptp(record[:300].u) / 10).to_numpy()[:10, 0]
        np.testing.assert_allclose(traces(page, "steps")[0]["y"][:10], response - response[0], atol=1e-9)
        show(page, "Steady states", "poles")
        show(page, "Simulation", "simulation")
