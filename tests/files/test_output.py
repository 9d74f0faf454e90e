import csv
import zipfile

import numpy as np
import pandas as pd
import pytest

from lmnet.errors import DataError
from lmnet.files.output import write_table
from lmnet.files.tables import read_table

TEXTS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "{=1}", "a\r=1"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.parquet"])
def test_floats_read_back_exactly(tmp_path, name):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)) * [1e-9, 1e9], columns=["a", "°C"])
    write_table(frame, tmp_path / name)
    pd.testing.assert_frame_equal(read_table(tmp_path / name), frame, check_exact=True)


def test_a_row_without_values_stays_a_row(tmp_path):
    write_table(pd.DataFrame({"y": [np.nan, -1.5, np.nan]}), tmp_path / "a.csv")
    np.testing.assert_array_equal(pd.read_csv(tmp_path / "a.csv")["y"], [np.nan, -1.5, np.nan])


def test_text_is_no_formula_in_csv(tmp_path):
    write_table(pd.DataFrame({"=name": pd.Categorical(TEXTS), "y": -1.5}), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert len(rows) == len(TEXTS) + 1
    assert not any(row[0].lstrip().startswith(tuple("=+-@")) for row in rows)
    assert {row[1] for row in rows[1:]} == {"-1.5"}


def test_text_is_no_formula_in_xlsx(tmp_path):
    write_table(pd.DataFrame({"=name": TEXTS[:-1], "y": [1.5, np.nan] * 3}), tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        assert b"<f" not in archive.read("xl/worksheets/sheet1.xml")
    frame = read_table(tmp_path / "a.xlsx")
    assert frame["=name"].tolist() == [text.strip() for text in TEXTS[:-1]]
    assert frame["y"].isna().tolist() == [False, True] * 3


def test_a_format_that_is_not_written_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"not as \.xls"):
        write_table(pd.DataFrame({"y": [1]}), tmp_path / "a.xls")
    assert not list(tmp_path.iterdir())
