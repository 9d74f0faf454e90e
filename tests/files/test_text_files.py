import gzip
import random

import numpy as np
import pandas as pd
import pytest

from lmnet.errors import DataError
from lmnet.files import limits
from lmnet.files.tables import read_table

ROWS = "1500,0.25,-3.5\n2500,0.5,20.25\n3500,0.75,1234.5\n"
CLEAN = "speed,load,öl\n" + ROWS
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = pd.DataFrame({"speed": [1500.0, 2500, 3500], "load": [0.25, 0.5, 0.75], "öl": [-3.5, 20.25, 1234.5]})


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


SAME = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1500", "1.500").replace("1234,5", "1.234,5"),
    "thousands spaces": GERMAN.replace("1234,5", "1\u00a0234,5"),
    "thousands commas": CLEAN.replace("1500", '"1,500"').replace("1234.5", '"1,234.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "blanks": CLEAN.replace(",", "   ").replace("\n", "\n  "),
    "blanks and decimal commas": GERMAN.replace(";", " "),
    "R's row names": '"speed" "load" "öl"\n"1" 1500 0.25 -3.5\n"2" 2500 0.5 20.25\n"3" 3500 0.75 1234.5\n',
    "each line in quotes": "".join(f'"{line}"\n' for line in CLEAN.replace("load", '""load""').splitlines()),
    "blanks below a title": "Bench run three\n" + CLEAN.replace(",", " "),
    "names as a comment": "# made by a script\n# " + CLEAN.replace(",", " "),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("ö", "o\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Bench 3, morning run\n\n" + CLEAN,
    "padded title": "Bench 3,,\n,,\n" + CLEAN,
    "settings": "Date;01.02.2024\nRate;100\nOperator;Kim\n" + GERMAN,
    "long preamble": "".join(f"setting {i} = {i}\n" for i in range(300)) + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "comments": "# one, two, three, four\n" + CLEAN.replace("2500", "# a pause\n2500"),
    "group names": "Inputs,,Outputs\n" + CLEAN,
    "units": CLEAN.replace("öl\n", "öl\n1/min,-,°C\n"),
    "descriptions and units": CLEAN.replace("öl\n", "öl\nEngine speed,Load,Oil\nrpm,%,°C\n"),
    "empty rows": "\n" + CLEAN.replace("2500", ",,\n  \n\n2500") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data": "speed,load,öl\n" + ROWS.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces and quotes": '"speed", "load", "öl"\n' + ROWS,
    "typographic minus": CLEAN.replace("-", "−"),
    "trailing minus": CLEAN.replace("-3.5", "3.5-"),
    "fortran exponent": CLEAN.replace("0.25,", "2.5D-01,"),
    "padded with zero bytes": GERMAN.replace("1234,5", "1234,5\0\0"),
    "repeated names": CLEAN.replace("2500", "speed,load,öl\n2500"),
    "settings for each channel": "Unit,Volts,Volts\nDelta_X,1.0,1.0\n***End_of_Header***\n" + CLEAN,
    "totals": CLEAN + "Total,1.5,1251.25\n",
    "closing remark": CLEAN + "End of export\n",
    "units in cells": CLEAN.replace("00,", "00 rpm,"),
}


@pytest.mark.parametrize("name", SAME)
def test_saved_another_way_gives_the_same_table(read, name):
    pd.testing.assert_frame_equal(read(SAME[name]), EXPECTED)


def test_gzip_and_text_that_calls_itself_xls(read):
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode()), "data.csv.gz"), EXPECTED)
    pd.testing.assert_frame_equal(read(SAME["tabs"], "data.xls"), EXPECTED)


def test_short_files_keep_their_symbols(read):
    generator = random.Random(0)
    words = ["°C", "µm", "m³/h", "Größe", "é", "€", "Öl", "‰", "ñ", "±", "Δp", "λ", "温度"]
    for _ in range(40):
        encoding = generator.choice(["utf-8", "utf-8", "cp1252", "utf-16"])
        names = generator.sample(words[:10] if encoding == "cp1252" else words, 2)
        content = ";".join(names) + "\n" + "0.5;12\n" * generator.choice([1, 3, 50])
        assert list(read(content.encode(encoding))) == names


def test_other_encodings_by_option(read):
    assert list(read("темп,x\n1,2\n".encode("cp1251"), encoding="cp1251")) == ["темп", "x"]
    with pytest.raises(DataError, match="--encoding"):
        read(CLEAN.encode("utf-16-le"))


def test_floats_are_read_exactly(read):
    values = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-100, 100)
    assert (read("x\n" + "\n".join(map(repr, values.tolist())))["x"] == values).all()


def test_units_are_kept(read):
    assert read("n,x,T\n[1/min],[-],°C\n" + ROWS).attrs["units"] == {"n": "1/min", "T": "°C"}
    assert read(SAME["units in cells"]).attrs["units"] == {"speed": "rpm"}


@pytest.mark.parametrize("above", ["", "Bench 3\n", "# a comment\n"])
def test_no_header(read, above):
    frame = read(above + ROWS)
    assert list(frame) == ["column_1", "column_2", "column_3"]
    assert not frame.attrs["named"]
    np.testing.assert_array_equal(frame, EXPECTED)


def test_names_that_look_like_units_or_numbers(read):
    assert list(read("Bench 3\nV,A,T\n" + ROWS)) == ["V", "A", "T"]
    assert list(read("0,1,2\n0.5,0.25,1.5\n0.1,0.2,0.3\n")) == ["0", "1", "2"]
    assert list(read("400,410,420,protein\n0.5,0.25,1.5,3\n0.1,0.2,0.3,4\n")) == ["400", "410", "420", "protein"]
    assert list(read("10,20,35\n" + ROWS, header=1)) == ["10", "20", "35"]
    assert len(read("0,1,2\n3,4,5\n6,7,9\n")) == 3


def test_one_column(read):
    assert read("engine speed\n1.5\n2.5\n").to_dict("list") == {"engine speed": [1.5, 2.5]}
    assert read("u\n0,25\n1,5\n").to_dict("list") == {"u": [0.25, 1.5]}


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "NaN", "null", "None", "-", "?", "#N/A", "#DIV/0!", "1.#QNAN"])
def test_marks_for_a_missing_value(read, mark):
    frame = read(CLEAN.replace("0.25,", mark + ","))
    np.testing.assert_array_equal(frame["load"], [np.nan, 0.5, 0.75])


@pytest.mark.parametrize("first", ["NA,NA,NA", "1,,", "n/a,n/a,2"])
def test_a_first_row_of_gaps_is_a_row(read, first):
    assert len(read(f"a,b,c\n{first}\n{ROWS}")) == 4


@pytest.mark.parametrize("row", [0, 1, 2, 3])
@pytest.mark.parametrize("width", [2, 3])
def test_a_stray_word_is_reported_with_its_row(read, row, width):
    lines = [",".join(["1.5"] * (width - 1) + ["oops" if i == row else "2.5"]) for i in range(4)]
    content = "Title\n\n" + ",".join(["x", "y", "z"][-width:]) + "\n" + "\n".join(lines)
    with pytest.raises(DataError, match=rf"Row {row + 4} of column 'z' holds 'oops'.*--missing"):
        read(content)
    assert read(content, missing="oops")["z"].isna().tolist() == [i == row for i in range(4)]
    assert read(content, columns=["Y"]).to_dict("list") == {"Y": [1.5] * 4}


def test_numbers_among_many_faults_are_still_numbers(read):
    with pytest.raises(DataError, match="'Bad'"):
        read("x,y\n1,1.5\n2,2.5\n" + "3,Bad\n" * 5)


def test_a_number_as_the_mark_for_missing(read):
    assert read("x,y\n1,-999.0\n2,3\n", missing=["-999"])["y"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;b\n1,234;2\n2,500;3\n", r"Row 2 of column 'a'.*'1,234'.*--decimal"),
        ("a;b\n1,5;2\n2.5;3\n3,5;4\n", r"Row 3 of column 'a' holds '2.5'"),
        ("t,y\n01/02/2024,1\n01/03/2024,2\n", "--day-first"),
        ("t,y\n2024-01-05,1\n2024-13-45,2\n2024-01-07,2\n", "Row 3 of column 't'"),
        ("t,y\n2024-01-05,1\n9999-12-31,2\n2024-01-07,2\n", "Row 3 of column 't'"),
        ("t,y\n0:01,1\n99999999999999999999:00,2\n0:03,2\n", "Row 3 of column 't'"),
        ("a,b,a\n" + ROWS, "columns 1 and 3.*--number-duplicates"),
        ("a,b,c\nfast,heavy,warm\n" + ROWS, "Rows 1 and 2.*--header"),
        ("1.5,oops,2.5\n" + ROWS, "Row 1.*--header"),
        (CLEAN.replace("0.5", "0,5"), "Row 3 has more values"),
        (ROWS.replace("0.5", "0,5"), "Row 2 has more values"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n9 1 2\n", "Row 3 has fewer"),
        ('x,note\n1,a\n2,"b\n3,c\n4,d\n', "Row 3 has a quote"),
        ("x,m\n1,12 kg\n2,500 g\n3,2 kg\n", "different units"),
        ("", "empty"),
        ("a,b,c\n", "no data rows"),
        (bytes(range(256)), "not text"),
    ],
)
def test_messages_name_the_cause(read, content, message):
    with pytest.raises(DataError, match=message) as caught:
        read(content)
    assert "data.csv" in str(caught.value)


def test_options_settle_ambiguities(read):
    assert read("a;b\n1,234;2\n", decimal=",")["a"][0] == 1.234
    assert read("a;b\n1,234;2\n", decimal=".")["a"][0] == 1234
    assert read("a;b\n1.234;2\n", decimal=",")["a"][0] == 1234
    assert read("a;b\n1,234;2,5\n")["a"][0] == 1.234
    assert read("t,y\n01/02/2024,1\n", dayfirst=True)["t"][0].month == 2
    assert read("t,y\n01/02/2024,1\n", dayfirst=False)["t"][0].month == 1
    assert list(read("a,a_2,a\n" + ROWS, number_duplicates=True)) == ["a", "a_2", "a_3"]
    assert list(read("a,b,c\nfast,heavy,warm\n" + ROWS, header=1)) == ["a", "b", "c"]
    assert list(read("a:b\n1:2\n", separator=":")) == ["a", "b"]


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-03-14 13:05:00",
        "2024-03-14T13:05",
        "2024/03/14 13:05:00",
        "2024.3.14 13:05:00",
        "14.03.2024 13:05:00,000",
        "14.03.24 13:05",
        "14/03/2024 13:05",
        "3/14/2024 1:05:00 PM",
        "14-Mar-2024 13:05:00",
        "14 March 2024 13:05",
        "Mar 14, 2024 1:05 PM",
        "Thu Mar 14 13:05:00 2024",
        "20240314T130500",
    ],
)
def test_time_stamps(read, stamp):
    assert read(f"t;y\n{stamp};1\n{stamp};2\n")["t"].tolist() == [pd.Timestamp(2024, 3, 14, 13, 5)] * 2


def test_zones_and_times_of_day(read):
    stamps = read("t,y\n2024-03-31T01:59:00+01:00,1\n2024-03-31T03:00:00+02:00,2\n")["t"]
    assert stamps[1] - stamps[0] == pd.Timedelta(minutes=1)
    clock = read("t,y\n00:00:01.5,1\n1:05 PM,2\n02:03.5,3\n")["t"]
    assert clock.dt.total_seconds().tolist() == [1.5, 47100, 123.5]


def test_text_columns(read):
    levels = ["Diesel", "None", "diesel", "Diesel", "None", "n/a", "Diesel"]
    frame = read("fuel,id,on\n" + "".join(f"{level},p{i},{i > 3}\n" for i, level in enumerate(levels)))
    assert frame["fuel"].value_counts().to_dict() == {"Diesel": 4, "None": 2}
    assert frame["fuel"].dtype == "category"
    assert frame["id"].dtype != "category"
    assert frame["on"].tolist() == [0, 0, 0, 0, 1, 1, 1]
    assert read("gear,y\n1,2\nR,3\n1,4\n01,5\n", text="GEAR")["gear"].tolist() == ["1", "R", "1", "01"]
    assert read("level,y\n-,2\n+,3\n-,4\n+,5\n")["level"].tolist() == ["-", "+", "-", "+"]


def test_long_serial_numbers_stay_distinct(read):
    assert read("id,y\n9007199254740993000,1\n9007199254740993001,2\n")["id"].nunique() == 2


def test_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 10)
    with pytest.raises(DataError, match="limit is 10 cells"):
        read(CLEAN)
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(DataError, match=r"unpacked.*limit"):
        read(gzip.compress(b"1,2\n" * 1000), "data.csv.gz")


def test_aligned_names_may_hold_single_blanks(read):
    table = read("engine speed  load  oil flow\n" + ROWS.replace(",", "    "))
    pd.testing.assert_frame_equal(table, EXPECTED.set_axis(["engine speed", "load", "oil flow"], axis="columns"))


def test_a_blank_between_date_and_time_splits_no_column(read):
    table = read("a time b\n1.5 2024-03-14 10:00:00 7\n2.5 2024-03-14 10:00:05 8\n")
    assert table.iloc[1].to_dict() == {"a": 2.5, "time": pd.Timestamp("2024-03-14 10:00:05"), "b": 8}


def test_a_name_too_few_is_not_mended_if_the_first_name_fits_a_count(read):
    with pytest.raises(DataError, match="missing name"):
        read("step load\n1 0.25 3\n2 0.5 4\n3 0.75 9\n")


def test_one_quoted_column_with_decimal_commas_stays_one(read):
    assert read('"Torque, Nm"\n"1,5"\n"2,25"\n').to_dict("list") == {"Torque, Nm": [1.5, 2.25]}


def test_german_months(read):
    days = read("Datum;a\n30. März 2024;1\n02-Mai-2024;2\n1. Juli 2024;3\n24. Dez. 2024;4\n")["Datum"]
    assert days.dt.strftime("%m-%d").tolist() == ["03-30", "05-02", "07-01", "12-24"]


def test_all_kinds_of_stray_words_are_named_at_once(read):
    with pytest.raises(DataError, match=r"Row 3 .* 'Bad Input'.*also 'I/O Timeout'"):
        read("a,b\n1,2\nBad Input,3\n4,5\nI/O Timeout,6\n7,8\n9,1\n")
