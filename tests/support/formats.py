"""Any rows, saved in any format; and the spellings of an id that all mean the same."""

import csv
import gzip
import io
import json

import pyarrow
import pyarrow.parquet
from hypothesis import strategies as st

WORDS = ["7", "007", "45", "4.5", "a", "A", "é", "图书", "NA", "d#1", 'a"b', "a,b", "it's", "red shoes", "1e3"]
NUMBERS = ["7", "45", "100", "-2", "123456789012"]
SPACES = ["", "", " ", "\u00a0", "\u3000", " \u00a0 "]


@st.composite
def ids(draw, words=WORDS):
    """Some ids of one column, and a function that spells one of them anew each time."""
    pick, kind = draw(st.randoms(use_true_random=True)).choice, draw(st.sampled_from(["word", "number", "float"]))
    values = draw(st.lists(st.sampled_from(words if kind == "word" else NUMBERS), min_size=2, max_size=5, unique=True))

    def spell(value):
        return pick(SPACES) + value.replace(" ", pick(" \u00a0")) + ".0" * (kind == "float") + pick(SPACES)

    as_number = {"number": int, "float": float}.get(kind)
    return values, spell if not as_number or draw(st.booleans()) else as_number


def delimited(rows, separator=",", end="\n"):
    writer = csv.DictWriter(stream := io.StringIO(), list(rows[0]), delimiter=separator, lineterminator=end)
    writer.writeheader()
    writer.writerows(rows)
    return stream.getvalue().encode()


def parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), stream := io.BytesIO())
    return stream.getvalue()


FORMATS = {
    "CSV": delimited,
    # DuckDB does not take an empty row as it is, so this one is read line by line.
    "untidy CSV": lambda rows: b"An export\r\n" + delimited(rows, ";", "\r\n") + b";;\r\n",
    "packed TSV": lambda rows: gzip.compress(delimited(rows, "\t"), mtime=0),
    "JSON Lines": lambda rows: "".join(json.dumps(row) + "\n" for row in rows).encode(),
    "JSON array": lambda rows: json.dumps(rows, ensure_ascii=False, indent=1).encode(),
    "Parquet": parquet,
}


def save_split(draw, rows, folder):
    """Save the rows, in any order, as the files of a new folder."""
    folder.mkdir()
    rows, count = draw(st.permutations(rows)), draw(st.integers(1, min(3, len(rows))))
    formats = draw(st.lists(st.sampled_from(list(FORMATS)), min_size=1, max_size=2))
    for nth in range(count):
        (folder / f"part-{nth}").write_bytes(FORMATS[formats[nth % len(formats)]](rows[nth::count]))
    return folder
