"""The quick way through large files must give what reading cell by cell gives, errors included."""

import numpy as np
import pandas as pd
import pytest

from lmnet.errors import DataError
from lmnet.files import text
from lmnet.files.tables import read_table

LINES = [f"{'abc'[i % 3]},2024-01-01 10:{i // 60:02}:{i % 60:02},{i},{i / 8 - 20}" for i in range(600)]
NUMBERS = [line.split(",", 2)[2] for line in LINES] * 3
STYLES = {
    "plain": lambda content: content,
    "european": lambda content: "Prüfstand\r\n\r\n" + content.translate({44: ";", 46: ",", 10: "\r\n"}),
    "trailing separator": lambda content: content.replace("\n", ",\n") + "\n\n",
}
ODD_LINES = [
    "a,,,NA",
    "a,2024-01-01,oops,1.5",
    "a,never,1,1.5",
    "",
    ",,,",
    "NA,NA,NA,NA",
    "# remark,,,",
    "Total,,5,1.5",
    "a,2024-01-01,1",
    "a,2024-01-01,1,2,3",
    '"a,2024-01-01,1,2',
    '"é",2024-01-01,"1,500", 2.5 ',
    "A,2024-01-01,-999,inf",
    ' "a",2024-01-01,1,2',
    '"a\nb",2024-01-01,1,2',
    '"a"b,2024-01-01,1,2',
    "ä,2024-01-01,–,2",
]


def outcome(path, **options):
    try:
        return read_table(path, **options)
    except DataError as error:
        return str(error)


def assert_same_both_ways(path, monkeypatch, **options):
    expected = outcome(path, **options)
    with monkeypatch.context() as patch:
        patch.setattr(text, "HEAD_BYTES", 2000)
        quick = outcome(path, **options)
    if isinstance(expected, str):
        assert quick == expected
    else:
        pd.testing.assert_frame_equal(quick, expected, check_exact=True)
        assert quick.attrs == expected.attrs


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("position", [300, 600])
def test_an_odd_line(tmp_path, monkeypatch, style, position):
    for odd in ODD_LINES:
        lines = ["kind,t,n,x", "-,-,rpm,°C", *LINES[:position], odd, *LINES[position:]]
        (tmp_path / "a.csv").write_bytes(STYLES[style]("\n".join(lines) + "\n").encode("cp1252"))
        assert_same_both_ways(tmp_path / "a.csv", monkeypatch)


def test_options_and_blanks(tmp_path, monkeypatch):
    path = tmp_path / "a.txt"
    path.write_text("\n".join(["n,x", *NUMBERS]))
    for options in ({"text": "N"}, {"missing": "7"}, {"decimal": ","}, {"columns": "x"}, {"header": 0}):
        assert_same_both_ways(path, monkeypatch, **options)
    for odd in ("1,2", ",2", "1,", "1,,2"):
        path.write_text("\n".join([*NUMBERS, odd, *NUMBERS]).replace(",", " "))
        assert_same_both_ways(path, monkeypatch)


@pytest.mark.parametrize("style", STYLES)
def test_a_regular_file_is_split_only_at_its_ends(tmp_path, monkeypatch, style):
    sizes, split = [], text.split_text
    monkeypatch.setattr(text, "HEAD_BYTES", 2000)
    monkeypatch.setattr(text, "split_text", lambda data, options: sizes.append(len(data)) or split(data, options))
    (tmp_path / "a.csv").write_bytes(STYLES[style]("\n".join(["kind,t,n,x", *LINES]) + "\n").encode())
    frame = read_table(tmp_path / "a.csv")
    np.testing.assert_array_equal(frame["n"], np.arange(600))
    assert max(sizes) < 4000
    frame.loc[0, "t"] = frame.loc[1, "t"]
    frame.loc[0, "x"] = 1.0  # Arrow's own memory would be read-only


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("names", [[], ["kind,t,n,x"], ["kind,t,n,öl"]])
def test_encodings(tmp_path, monkeypatch, encoding, names):
    lines = [*names, *LINES[:300], "ä,2024-01-01,1,2", *LINES[300:]]
    (tmp_path / "a.csv").write_bytes("\n".join(lines).encode(encoding))
    assert_same_both_ways(tmp_path / "a.csv", monkeypatch)


def test_row_names_shift_no_column(tmp_path, monkeypatch):
    path = tmp_path / "data.txt"
    path.write_text("a\tb\n" + "".join(f"{k}\t{k / 4}\t{-k}\n" for k in range(1, 2000)))
    assert_same_both_ways(path, monkeypatch)
    assert read_table(path).iloc[-1].to_dict() == {"a": 499.75, "b": -1999}
