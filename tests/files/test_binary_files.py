import datetime

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import xlsxwriter
import xlwt

from lmnet.errors import DataError
from lmnet.files import limits
from lmnet.files.tables import read_table

TABLE = pd.DataFrame({"speed": np.linspace(1000, 4000, 60).round(), "load": (1 + np.arange(60) / 125).round(3)})
ROWS = [list(TABLE), *TABLE.to_numpy().tolist()]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def test_xlsx_with_a_title_units_and_a_margin(tmp_path):
    rows = [["Bench 3"], [], *([None, *row] for row in [ROWS[0], ["rpm", "%"], *ROWS[1:]])]
    rows[10] += [None, "check this"]
    frame = read_table(workbook(tmp_path / "a.xlsx", data=rows))
    pd.testing.assert_frame_equal(frame, TABLE)
    assert frame.attrs["units"] == {"speed": "rpm", "load": "%"}


def test_xls_and_ods(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate(ROWS):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(tmp_path / "a.xls")
    TABLE.to_excel(tmp_path / "a.ods", index=False)
    for name in ("a.xls", "a.ods"):
        pd.testing.assert_frame_equal(read_table(tmp_path / name), TABLE)


def test_numbers_in_a_sheet_are_never_thousands(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["a", "b"], [1.234, "2,5"], [2.345, "3,5"]])
    for decimal in (None, ","):
        assert read_table(path, decimal=decimal).to_dict("list") == {"a": [1.234, 2.345], "b": [2.5, 3.5]}


def test_dates_and_stray_words_in_a_sheet(tmp_path):
    stamps = [datetime.datetime(2024, 1, 2), datetime.datetime(2024, 1, 2, 12, 30)]
    path = workbook(tmp_path / "a.xlsx", data=[[], ["t", "y"], [stamps[0], 1], [stamps[1], "oops"]])
    with pytest.raises(DataError, match="Row 4 of column 'y'"):
        read_table(path)
    assert read_table(path, missing="oops")["t"].tolist() == stamps


def test_sheets_that_differ_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Monday=ROWS, Tuesday=ROWS[:20])
    with pytest.raises(DataError, match=r"'Monday'.*'Tuesday'.*--sheet"):
        read_table(path)
    assert len(read_table(path, sheet="tuesday")) == len(read_table(path, sheet=2)) == 19
    with pytest.raises(DataError, match="no sheet 'Friday'"):
        read_table(path, sheet="Friday")


@pytest.mark.parametrize("other", [[ROWS[0], *ROWS[:0:-1]], [["Notes"], ["Version", 2]], ROWS[:3], []])
def test_copies_and_notes_on_other_sheets_need_none(tmp_path, other):
    pd.testing.assert_frame_equal(read_table(workbook(tmp_path / "a.xlsx", data=ROWS, other=other)), TABLE)


def test_workbook_limits(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(DataError, match="stray cell"):
        read_table(tmp_path / "far.xlsx")
    path = workbook(tmp_path / "a.xlsx", data=ROWS)
    monkeypatch.setattr(limits, "MAX_BYTES", path.stat().st_size + 1)
    with pytest.raises(DataError, match="unpacked workbook"):
        read_table(path)


def test_parquet(tmp_path):
    frame = TABLE.assign(fuel=["a", "b"] * 30).set_axis(np.arange(60) ** 2)
    frame.attrs["units"] = {"speed": "rpm"}
    frame.to_parquet(tmp_path / "a.parquet")
    read = read_table(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(read, TABLE.assign(fuel=pd.Categorical(["a", "b"] * 30)))
    assert read.attrs["units"] == {"speed": "rpm"}


def save_73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            fields = (
                {f"{name}/{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
            )
            for key, item in fields.items():
                file.create_dataset(key, data=np.atleast_2d(item).T).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


@pytest.mark.parametrize("save", [scipy.io.savemat, save_73])
def test_matlab(tmp_path, save):
    path = tmp_path / "a.mat"
    speed, load = TABLE.to_numpy().T
    for variables in ({"speed": speed[:, None], "load": load, "Ts": 0.1}, {"run": {"speed": speed, "load": load}}):
        save(path, variables)
        pd.testing.assert_frame_equal(read_table(path)[list(TABLE)], TABLE)
    for matrix in (TABLE.to_numpy(), TABLE.to_numpy().T):
        save(path, {"X": matrix, "y": load})
        assert read_table(path).to_dict("list") == {"X_1": list(speed), "X_2": list(load), "y": list(load)}
    save(path, {"u": speed, "y": load, "u_test": speed[:30], "y_test": load[:30]})
    with pytest.raises(DataError, match=r"different lengths.*--sheet"):
        read_table(path)
    assert list(read_table(path, sheet="u_test")) == ["u_test", "y_test"]
    assert len(read_table(path, columns=["u", "y"])) == 60


def test_mdf(tmp_path):
    asammdf = pytest.importorskip("asammdf")
    time = np.arange(11) / 10
    with asammdf.MDF(version="4.10") as recording:
        recording.append([asammdf.Signal(100 * time, time, name="speed", unit="rpm")])
        slow = time[2::2]
        recording.append([asammdf.Signal(2 * slow, slow, name="load"), asammdf.Signal(np.arange(5), slow, name="gear")])
        recording.save(tmp_path / "a.mf4")
    frame = read_table(tmp_path / "a.mf4")
    np.testing.assert_allclose(frame["load"], [np.nan, np.nan, *(2 * time[2:])])
    np.testing.assert_array_equal(frame["gear"][2:], [0, 0, 1, 1, 2, 2, 3, 3, 4])
    assert frame.attrs["units"] == {"time": "s", "speed": "rpm"}
    assert len(read_table(tmp_path / "a.mf4", columns=["LOAD"])) == 5


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.mat"])
def test_a_file_cut_short(tmp_path, name):
    workbook(tmp_path / "a.xlsx", data=ROWS)
    TABLE.to_parquet(tmp_path / "a.parquet")
    scipy.io.savemat(tmp_path / "a.mat", {"X": TABLE.to_numpy()})
    path = tmp_path / name
    path.write_bytes(path.read_bytes()[:400])
    with pytest.raises(DataError, match="damaged"):
        read_table(path)
