import csv
import io

import pytest
from pages import typeset

from charnet_d2 import Page, Word
from charnet_d2.output.tsv import TsvWriter


def table(*pages):
    with TsvWriter(stream := io.StringIO()) as writer:
        for page in pages:
            writer.write(page)
    return list(csv.reader(io.StringIO(stream.getvalue()), delimiter="\t"))


def test_twelve_columns_and_five_levels():
    rows = table(Page("a", typeset("Way out\nCafé"), 200, 100), Page("b", (), 30, 40))
    assert [" ".join(row) for row in rows] == [
        "level page_num block_num par_num line_num word_num left top width height conf text",
        "1 1 0 0 0 0 0 0 200 100 -1 ",
        "2 1 1 0 0 0 20 20 70 48 -1 ",
        "3 1 1 1 0 0 20 20 70 48 -1 ",
        "4 1 1 1 1 0 20 20 70 20 -1 ",
        "5 1 1 1 1 1 20 20 30 20 87.50 Way",
        "5 1 1 1 1 2 60 20 30 20 87.50 out",
        "4 1 1 1 2 0 20 48 40 20 -1 ",
        "5 1 1 1 2 1 20 48 40 20 87.50 Café",
        "1 2 0 0 0 0 0 0 30 40 -1 ",
    ]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+A1", "-2+3", "@SUM(A1)")),
        *((text, text) for text in ("-4.50", "+44", "-20%", "-", "=", '"Open', '"=1+1"', '6"', "")),
        (" =A1", "'=A1"),
        ("a\tb\r\nc\x1b[0m", "a b c\ufffd[0m"),
    ],
)
def test_text_stays_text_in_its_cell(text, cell):
    first, second = typeset("one two")
    rows = table(Page("", (Word(text, first.polygon), second)))
    assert [row[11:] for row in rows[-2:]] == [[cell], ["two"]]
