import numpy as np
import pandas as pd
import pytest

from lmnet.errors import DataError
from lmnet.files.columns import choose_columns
from lmnet.files.names import match_name, select_columns
from lmnet.files.tables import as_table

N = 40
X, Y = np.random.default_rng(0).normal(size=(2, N))
COUNT = np.arange(N)


def test_names_match_loosely_but_never_by_guess():
    names = ["Engine Speed", "T", "t", "NOx [ppm]", "Ab", "aB"]
    assert [match_name(name, names) for name in ("engine_speed", "t", "nox")] == ["Engine Speed", "t", "NOx [ppm]"]
    with pytest.raises(DataError, match="could be any"):
        match_name("ab", names)
    with pytest.raises(DataError, match="Did you mean 'Engine Speed'"):
        match_name("Engine Sped", names)
    with pytest.raises(DataError, match="no column"):
        match_name("NOx [g/h]", names)
    with pytest.raises(DataError, match="column of its own"):
        select_columns(pd.DataFrame({"t": [1]}), ["T", "t"])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Unnamed: 0", 2 * COUNT),
        ("unnamed_1", COUNT[::-1]),
        ("ID", COUNT[::-1] * 7),
        ("sampleId", COUNT),
        ("run_id", ["a", "b"] * 20),
        ("Nr.", COUNT + 1),
        ("run", COUNT // 10),
        ("Time [s]", COUNT / 10),
        ("timestamp", 1.7e9 + COUNT[::-1]),
        ("ts", 1.7e9 + COUNT),
        ("t_ms", 100 * COUNT),
        ("Elapsed", COUNT / 10),
        ("day", 20240101 + COUNT // 2),
        ("Sample #", COUNT + 1),
        ("Test Point", COUNT + 1),
        ("logged", pd.date_range("2024-01-01", periods=N)),
        ("remark", [f"point {i}" for i in COUNT]),
        ("Remarks", ["ok", "checked"] * 20),
        ("Ts", [4] + [np.nan] * (N - 1)),
    ],
)
@pytest.mark.parametrize("position", [0, 2])
def test_bookkeeping_is_neither_input_nor_target(name, values, position):
    frame = pd.DataFrame({"x": X, "y": Y})
    frame.insert(position, name, values)
    columns = choose_columns(frame)
    assert (columns.inputs, columns.targets) == (["x"], ["y"])
    assert any(f"Left out {name!r}" in note for note in columns.notes)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("speed", 1000 + 50 * COUNT),
        ("angle", COUNT),
        ("Ts", 20 + COUNT / 2),
        ("frequency", 1.5e9 + 1e6 * COUNT),
        ("T", 20 + COUNT / 2),
        ("time", COUNT // 10 * 5),
        ("residence_time", COUNT / 10),
        ("cetane_number", 40 + COUNT),
        ("refractive_index", 1 + COUNT / 100),
        ("id", -5 * COUNT),
        ("sweep", COUNT // 10 * 15),
        ("fuel", ["a", "b"] * 20),
    ],
)
def test_sweeps_and_categories_are_inputs(name, values):
    assert choose_columns(pd.DataFrame({name: values, "x": X, "y": Y})).inputs == [name, "x"]


def test_time_is_the_input_when_nothing_else_is():
    assert choose_columns(pd.DataFrame({"time": COUNT, "y": Y})).inputs == ["time"]


def test_the_users_choice_holds():
    frame = pd.DataFrame({"id": COUNT, "Cell": COUNT % 3, "x": X, "y": Y, "z": X * Y})
    columns = choose_columns(frame, target=["Y", -1], group="cell")
    assert (columns.targets, columns.inputs, columns.group) == (["y", "z"], ["x"], "Cell")
    assert choose_columns(frame, "y", ["ID", "x"]).inputs == ["id", "x"]
    with pytest.raises(DataError, match="cannot also be"):
        choose_columns(frame, "y", ["x", "Y"])


def test_a_target_must_hold_numbers():
    with pytest.raises(DataError, match="'y' must hold numbers"):
        choose_columns(pd.DataFrame({"x": X, "y": "a"}), "y")
    with pytest.raises(DataError, match=r"'y'.*empty"):
        choose_columns(pd.DataFrame({"w": X, "x": X, "y": np.nan}))


def test_arrays_and_frames_are_typed_like_files():
    assert list(as_table(np.c_[X, Y])) == ["column_1", "column_2"]
    frame = pd.DataFrame({"x": ["1.5", 2, None, "4"], "fuel": ["a", "b", "a", "b"]}, index=[7, 5, 3, 1])
    before = frame.copy()
    table = as_table(frame)
    np.testing.assert_array_equal(table["x"], [1.5, 2, np.nan, 4])
    assert table["fuel"].dtype == "category"
    assert table.index.tolist() == [7, 5, 3, 1]
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(as_table(table), table)
    with pytest.raises(DataError, match="Row 2 of column 'x' holds 'oops'"):
        as_table(pd.DataFrame({"x": [1.5, "oops", 2.5]}))
