import shutil

import numpy as np
import pandas as pd
import pytest
from viewed import bench, hostile_table

import lmnet

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session")
def table():
    return bench()


@pytest.fixture(scope="session")
def result(table):
    return lmnet.train(table, test=bench(100, seed=1), methods=["hilomot", "lolimot"], max_models=8, n_jobs=1)


@pytest.fixture(scope="session")
def model(result):
    return result.models["hilomot"]


@pytest.fixture(scope="session")
def hostile():
    return lmnet.train(hostile_table(), methods="hilomot", max_models=3, n_jobs=1)


@pytest.fixture(scope="session")
def record():
    random = np.random.default_rng(0)
    u, y = np.repeat(random.random(40), 10), np.zeros(400)
    for t in range(1, len(y)):
        y[t] = 0.7 * y[t - 1] + u[t - 1] ** 2
    y += 0.01 * random.normal(size=len(y))
    return lmnet.Record(pd.DataFrame({"pump [V]": u}), pd.DataFrame({"level [m]": y}), dt=0.5)


@pytest.fixture(scope="session")
def identified(record):
    return lmnet.identify(record[:300], test=record[300:], max_models=2, n_jobs=1)


@pytest.fixture(scope="module")
def browser():
    """For one module at a time, since Playwright's event loop would be in the way of other tests."""
    sync_api = pytest.importorskip("playwright.sync_api", reason="The browser tests need Playwright.")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("The browser tests need Chromium on the PATH (Debian: apt-get install chromium).")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a tab. The test fails if any tab reports an error or asks for anything beyond its own address."""
    context, faults = browser.new_context(viewport={"width": 1300, "height": 900}), []
    context.set_default_timeout(120_000)

    def open_tab(url):
        page, own = context.new_page(), (url, "data:", "blob:")
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        context.set_offline(url.startswith("file:"))
        page.goto(url)
        return page

    yield open_tab
    context.close()
    assert not faults
