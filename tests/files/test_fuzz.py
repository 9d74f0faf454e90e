"""Tables with odd cells are read, or refused for a reason of our own and not for an error inside a library."""

import random

from lmnet.errors import DataError
from lmnet.files.columns import choose_columns
from lmnet.files.tables import read_table

ODD_TEXT = (
    "\"~-~+~.~#~%~;~,~|~\\~'~é~٣~²~½~１２~NA~inf~1e999~1,234~1.234,5~$5~0x10~1e~Total~true~[m]~°C~3-~1_0~2024-13-45~"
    "01/02/2024~31.12.99~9999-12-31~12:30~25:61:61~99999999999999999999:00~9007199254740993~~ ~\0~\x1f~\r~\n~\t~"
    "\u2028~12 kg~1:05 PM~14 Mar 2024"
)
ODD_CELLS = ODD_TEXT.split("~")
COLUMNS = ["{0}", "{0}.25", "-{0},5", "word", "2024-01-1{0}", "1{0}/1/2024 10:00", "0:1{0}"]


def test_odd_cells(tmp_path):
    generator, path, read = random.Random(0), tmp_path / "a.csv", 0
    for _ in range(400):
        columns = generator.choices(COLUMNS, k=generator.randint(1, 4))
        rows = [list("abcd"[: len(columns)]), *([column.format(row) for column in columns] for row in range(5))]
        for row in generator.sample(rows, generator.randint(1, 2)):
            position = generator.randrange(len(row))
            row[position] = generator.choice(["", row[position]]) + generator.choice(ODD_CELLS)
        separator = generator.choice(",;\t ")
        path.write_bytes("\n".join(map(separator.join, rows)).encode(generator.choice(["utf-8", "utf-16"])))
        try:
            choose_columns(read_table(path))
            read += 1
        except DataError as error:
            assert "damaged" not in str(error), rows
    assert read > 20
