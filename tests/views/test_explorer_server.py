import http.client
import json
import re
import socket
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest

import lmnet
from lmnet.errors import DataError

pytest.importorskip("dash")


def started(*models, port=0, **options):
    return lmnet.explore(*models, port=port, browser=False, block=False, **options)


def ask(url, route="/", body=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", urlsplit(url).port)) as connection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", route, body, named)
        response = connection.getresponse()
        return response.status, response.read().decode()


@pytest.fixture(scope="module")
def url(model):
    with started(model) as explorer:
        yield explorer.url


@pytest.mark.parametrize("route", ["/", "/_dash-layout", "/assets/explorer.js", "/plotly.js"])
def test_a_foreign_host_name_is_refused(url, route):
    assert ask(url, route)[0] == ask(url, route, Host="localhost")[0] == 200
    for host in ("other.example", "localhost.other.example"):
        status, text = ask(url, route, Host=host)
        assert status == 400 and "Hilomot" not in text


def test_it_is_on_loopback_with_debugging_off(url):
    assert url.startswith("http://127.0.0.1:")
    config = json.loads(re.search(r'id="_dash-config"[^>]*>(.*?)</script>', ask(url)[1])[1])
    assert not config["ui"] and not config["props_check"] and "hot_reload" not in config


def test_an_upload_that_a_foreign_page_could_send_is_refused(url):
    assert ask(url, "/open?name=a.csv", b"a,b\n1,2\n", Content_Type="text/plain")[0] == 415


@pytest.mark.parametrize(
    ("name", "content"),
    [("m.lmn", b"junk"), ("empty.csv", b""), ("book.xlsx", b"PK\x03\x04"), ("photo.png", bytes(range(256)))],
)
def test_a_bad_upload_is_named(url, name, content):
    status, text = ask(url, f"/open?name={name}", content, Content_Type="application/octet-stream")
    assert status == 200 and name in json.loads(text)["error"] and "upload." not in text


def test_a_busy_port_is_reported_unless_none_was_asked_for(url, model, monkeypatch):
    busy = urlsplit(url).port
    with pytest.raises(DataError, match=f"Port {busy} cannot be used"):
        started(model, port=busy)
    monkeypatch.setattr("lmnet.views.explorer._USUAL_PORT", busy)
    with started(model, port=None) as other:
        assert other.url != url and ask(other.url)[0] == 200


def test_stopping_frees_the_port(model):
    with started(model) as explorer:
        ask(explorer.url)
    socket.create_server(("127.0.0.1", urlsplit(explorer.url).port)).close()


def test_the_command_serves_a_file(model, tmp_path):
    lmnet.save(model, tmp_path / "bench.lmn")
    command = [sys.executable, "-m", "lmnet", "explore", tmp_path / "bench.lmn", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "bench.lmn" in ask(re.search(r"http\S+", process.stdout.readline())[0], "/_dash-layout")[1]
        finally:
            process.terminate()
