import textwrap
from itertools import zip_longest

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pages import PITCH, turned, typeset

from charnet_d2 import Page, Word
from charnet_d2 import geometry as geo

STORY = (
    "The ferry left the quay at seven with a load of sheep and two walkers on board. Fog lay over the sound, so the"
    " skipper kept close to the shore and rang his bell at every buoy. By noon the sun had burnt through, and the"
    " island rose ahead of them, green and very steep. Nobody came down to meet the boat, for all hands were out on"
    " the hill with the hay. They tied up alone and drove the flock along the only road until it ended at a gate."
)
TITLE = "A slow crossing to the island on the last boat of the summer"
PRICES = [("Leek soup", "4.50"), ("Rye bread and butter", "2.10"), ("Tea", "1.95"), ("Smoked trout", "11.00")]
DRINKS = [("Cider", "3.80"), ("Still water", "1.20"), ("House red wine", "5.40"), ("Milk", "0.90")]


def beside(*columns, gap=4):
    widths = [max(map(len, column)) + gap for column in columns]
    return ["".join(map(str.ljust, row, widths)) for row in zip_longest(*columns, fillvalue="")]


def flowed(count, width, text=STORY):
    lines = textwrap.wrap(text, width)
    length = -(-len(lines) // count)
    return [lines[start : start + length] for start in range(0, len(lines), length)]


def priced(items, width):
    return [item + price.rjust(width - len(item)) for item, price in items]


def columns(*parts, gap=4):
    """The lines as they are printed, and as they are read."""
    return beside(*parts, gap=gap), [line for part in parts for line in part]


def rows(*lines):
    return lines, lines


def stacked(*sections):
    return [line for printed, _ in sections for line in printed], [line for _, read in sections for line in read]


LEFT, RIGHT = flowed(2, 36)
ONE, TWO, THREE = flowed(3, 26)
LAYOUTS = {
    "two columns": stacked(rows(TITLE, ""), columns(LEFT, RIGHT)),
    "a narrow gutter": columns(LEFT, RIGHT, gap=2),
    "three columns": stacked(rows(TITLE, ""), columns(ONE, TWO, THREE), rows("", TITLE)),
    "narrow columns": columns(*flowed(4, 18)),
    "capitals": columns(*flowed(2, 36, STORY.upper())),
    "no blank under the heading": stacked(rows(TITLE), columns(LEFT, RIGHT), rows(TITLE)),
    "header and footer": stacked(rows("Island News" + "Page 3".rjust(64), ""), columns(LEFT, RIGHT), rows("", "May")),
    "two articles": stacked(columns(LEFT, RIGHT), rows("", "Next day", ""), columns(RIGHT, LEFT)),
    "a heading on each column": columns(["Out", "", *LEFT], ["Back", "", *RIGHT]),
    "paragraphs that end together": columns([*LEFT, "", *RIGHT], [*RIGHT, *[""] * (len(LEFT) - len(RIGHT) + 1), *LEFT]),
    "a longer left column": columns([*LEFT, "", *RIGHT], RIGHT[:3]),
    "a heading over two of three": (
        beside(ONE + THREE, [TITLE[:50], *beside(TWO, THREE)]),
        [*ONE, *THREE, TITLE[:50], *TWO, *THREE],
    ),
    "prices under columns": stacked(columns(LEFT[:3], RIGHT[:2]), rows("", "Lunch", *priced(PRICES, 74))),
    "prices right under columns": stacked(columns(LEFT[:3], RIGHT[:3]), rows(*priced(PRICES, 74))),
    "columns under prices": stacked(rows(*priced(PRICES, 74), ""), columns(LEFT, RIGHT)),
    "prices beside prose": columns(LEFT, priced(PRICES, 32)),
    "a menu": columns(["Food", *priced(PRICES, 30)], ["Drink", *priced(DRINKS, 30)], gap=6),
    "a receipt": rows("      CORNER CAFE", "", *priced(PRICES + DRINKS, 32), "", *priced([("Total", "30.85")], 32)),
    "long items": rows(*priced([(line, "12.00 EUR") for line in LEFT], 50)),
    "a table": rows(
        *beside(
            ["Name", "Ann Marie Lee", "Bo Dahl", "Carla de Souza", "Dev Rao"],
            ["Age", "34", "51", "28", "45"],
            ["Town", "Newcastle upon Tyne", "Oslo", "Rio de Janeiro", "Pune"],
            ["Score", "8.25", "7.50", "9.00", "6.75"],
        )
    ),
    "an invoice": rows(*beside(LEFT[:4], RIGHT[:4], ["2", "1", "12", "3"], [price for _, price in PRICES])),
    "a form": rows(
        *beside(
            ["Name of the account holder:", "Address for all our letters:", "Place and date of birth:"],
            ["Maria Fernanda Oliveira Santos", "14 Upper Harbour Road, Oban", "Lisbon, 12 September 1990"],
        )
    ),
    "typewriting": rows(*textwrap.wrap(STORY.replace(". ", ".  "), 64)),
}


def shaken(words, seed):
    """Shuffled, with outlines as unsteady as a detector's."""
    rng = np.random.default_rng(seed)
    return tuple(
        Word(words[index].text, np.float32(words[index].polygon + rng.normal(0, 0.5, (4, 2)) + rng.normal(0, 0.7, 2)))
        for index in rng.permutation(len(words))
    )


@pytest.mark.parametrize("degrees", [0, 3, 90, 178])
@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(name, degrees):
    printed, read = LAYOUTS[name]
    page = Page("", shaken(turned(typeset("\n".join(printed)), degrees), degrees))
    assert page.text.splitlines() == [" ".join(line.split()) for line in read if line]


@pytest.mark.parametrize(
    "layout", [columns(LEFT * 7, RIGHT * 7, gap=3), rows(*priced(PRICES * 12, 76))], ids=["columns", "receipt"]
)
@pytest.mark.parametrize("shifts", [[(90, 0), (0, 0), (0, 0), (0, 0)], [(0, 0), (0, 70), (0, -70), (0, 0)]], ids=str)
def test_a_page_photographed_at_a_slant(layout, shifts):
    sheet = np.float32([(0, 0), (800, 0), (800, 1400), (0, 1400)])
    matrix = cv2.getPerspectiveTransform(sheet, sheet + np.float32(shifts))
    words = [Word(word.text, geo.transform_points(word.polygon, matrix)) for word in typeset("\n".join(layout[0]))]
    assert Page("", shaken(words, 0)).text.splitlines() == [" ".join(line.split()) for line in layout[1]]


def test_blocks_are_columns_and_paragraphs():
    printed, _ = stacked(rows(TITLE, ""), columns([*LEFT[:3], "", *LEFT[3:5]], RIGHT[:6]))
    assert [line.block for line in Page("", typeset("\n".join(printed))).lines] == [0, 1, 1, 1, 2, 2, *[3] * 6]


@pytest.mark.parametrize("drop", [0.3, 0.5, 0.8])
def test_columns_whose_lines_are_not_level(drop):
    words = typeset("\n".join(LEFT)) + typeset("\n".join(RIGHT), 420, 20 + drop * PITCH)
    assert Page("", words).text.splitlines() == LEFT + RIGHT


def test_signs_side_by_side_are_read_one_by_one():
    words = typeset("FRESH\nFISH", scale=3) + typeset("No parking\nat any\ntime", 400, 40)
    assert Page("", words).text == "FRESH\nFISH\nNo parking\nat any\ntime"


def test_a_note_up_the_margin_comes_last():
    note = turned(typeset("Received on 3 May", 0, 150), -90, (0, 150))
    assert Page("", note + typeset("\n".join(LEFT), 60)).text.splitlines() == [*LEFT, "Received on 3 May"]


def test_a_sloping_sign_stays_one_line():
    words = turned(typeset("Boats for  hire"), -17, (20, 20)) + typeset(TITLE, top=200)
    assert Page("", words).text == f"Boats for hire\n{TITLE}"


@given(st.floats(-180, 180))
def test_the_order_turns_with_the_text(degrees):
    assert (
        Page("", shaken(turned(typeset("Keep left\nSlow down\n  now"), degrees), 0)).text == "Keep left\nSlow down\nnow"
    )


def test_words_without_text_follow_columns_too():
    words = typeset("\n".join(beside(LEFT, RIGHT)))
    lines = Page("", tuple(Word("", word.polygon) for word in words)).lines
    assert [" ".join(words[index].text for index in line.indexes) for line in lines] == LEFT + RIGHT
