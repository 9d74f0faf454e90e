"""The size of a report of a million rows, and the time from a slider's move to the explorer's new picture.

It needs Playwright and a Chromium on the PATH.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_machine, print_table, timed
from playwright.sync_api import sync_playwright

import lmnet

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MOVES = 15
# From the key's own time stamp until the frame is painted. Reading a pixel back waits for WebGL to finish too.
STOPWATCH = """() => {
  window.elapsed = new Promise((done) => {
    let start;
    document.addEventListener("keydown", (event) => (start = event.timeStamp), { once: true, capture: true });
    document.addEventListener("lmnet-drawn", () => requestAnimationFrame(() => setTimeout(() => {
      const gl = document.querySelector(".gl-container canvas")?.getContext("webgl");
      gl?.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
      const request = performance.getEntriesByType("resource").findLast((one) => one.name.endsWith("/frame"));
      done([performance.now() - start, request.duration]);
    })), { once: true });
  });
}"""


def table(rows, inputs):
    random = np.random.default_rng(0)
    X = random.random((rows, inputs))
    y = np.sin(6 * X[:, 0] * X[:, 1]) + np.cos(5 * X[:, 2]) * X[:, 3] + 0.02 * random.normal(size=rows)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def report_row(browser, rows):
    result = lmnet.train(table(rows, 10), methods="hilomot", max_models=50)
    with tempfile.TemporaryDirectory() as folder:
        lmnet.report(result, Path(folder, "warm.html"))
        path, seconds = timed(lmnet.report, result, Path(folder, "report.html"))
        page = browser.new_page()
        _, drawing = timed(lambda: (page.goto(path.as_uri()), page.wait_for_selector("body[data-drawn]")))
        page.close()
        return [rows, path.stat().st_size / 1e6, seconds, drawing]


def slider_rows(browser, inputs):
    data = table(10_000, inputs)
    model = lmnet.HilomotRegressor(max_models=50).fit(data.drop(columns="y"), data["y"])
    with lmnet.explore(model, data=data, port=0, browser=False, block=False) as explorer:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.goto(explorer.url)
        page.wait_for_selector("[data-name=sections] .main-svg")
        for view in ("Surface", "Map", "Regimes"):
            page.get_by_text(view, exact=True).click()
            page.wait_for_timeout(700)
            page.locator("#sliders [type=range]").nth(2).focus()
            times = []
            for _ in range(3 + MOVES):
                page.evaluate(STOPWATCH)
                page.keyboard.press("ArrowRight")
                times.append(page.evaluate("window.elapsed"))
                page.wait_for_timeout(60)
            whole, server = np.array(times[3:]).T
            yield [view, inputs, model.n_local_models_, np.median(whole), whole.max(), np.median(server)]
        page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[1000, 1_000_000], help="of the reports")
    parser.add_argument("--inputs", type=int, nargs="*", default=[4, 10], help="of the explorer's models, from 4")
    arguments = parser.parse_args()
    print_machine()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        if arguments.rows:
            rows = [report_row(browser, count) for count in arguments.rows]
            print_table("Report, 10 inputs", ["rows", "MB", "writing (s)", "drawing every figure (s)"], rows)
        if arguments.inputs:
            rows = [row for inputs in arguments.inputs for row in slider_rows(browser, inputs)]
            headings = ["view", "inputs", "local models", "median (ms)", "slowest (ms)", "of which the server (ms)"]
            print_table("From a slider's move to the new picture", headings, rows)


if __name__ == "__main__":
    main()
