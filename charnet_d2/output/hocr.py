"""hOCR: XHTML whose elements carry their boxes."""

import math
from collections.abc import Iterator
from html import escape
from itertools import count
from typing import IO

from ..text.results import Line, Page
from .writer import Writer, blocks_of, bounds, one_line, page_bounds, printable

_HEAD = """\
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN" "http://www.w3.org/TR/xhtml1/DTD/xhtml1-transitional.dtd">
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>Text read by charnet_d2</title>
<meta http-equiv="Content-Type" content="text/html;charset=utf-8"/>
<meta name="ocr-system" content="charnet_d2"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_wconf"/>
</head>
<body>
"""
_STEEPEST_BASELINE = 45  # degrees


class HocrWriter(Writer):
    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._page_count = stream, 0
        stream.write(_HEAD)

    def write(self, page: Page) -> None:
        self._page_count += 1
        self._stream.write("".join(f"{row}\n" for row in _rows(page, self._page_count)))
        self._stream.flush()

    def close(self) -> None:
        self._stream.write("</body>\n</html>\n")
        self._stream.flush()


def _rows(page: Page, number: int) -> Iterator[str]:
    name = printable(page.file).replace('"', '\\"')
    title = f'image "{name}"; {_bbox(page_bounds(page))}; ppageno {number - 1}'
    yield _open("div", "ocr_page", f"page_{number}", title)
    line_numbers, word_numbers = count(1), count(1)
    for block_number, lines in enumerate(blocks_of(page), 1):
        title = _bbox(bounds(word.polygon for line in lines for word in line.words))
        yield " " + _open("div", "ocr_carea", f"block_{number}_{block_number}", title)
        yield "  " + _open("p", "ocr_par", f"par_{number}_{block_number}", title)
        for line in lines:
            yield "   " + _open("span", "ocr_line", f"line_{number}_{next(line_numbers)}", _line_title(line))
            for word in line.words:
                title = f"{_bbox(bounds([word.polygon]))}; x_wconf {100 * word.score:.0f}"
                opening = _open("span", "ocrx_word", f"word_{number}_{next(word_numbers)}", title)
                yield f"    {opening}{escape(one_line(word.text))}</span>"
            yield "   </span>"
        yield "  </p>\n </div>"
    yield "</div>"


def _line_title(line: Line) -> str:
    """hOCR's angles run anticlockwise, and its baseline starts from the box's bottom left corner."""
    box = left, _, _, bottom = bounds(word.polygon for word in line.words)
    (end_x, end_y), (x, y) = line.polygon[2:].tolist()
    angle = math.atan2(end_y - y, end_x - x)
    if abs(math.degrees(angle)) > _STEEPEST_BASELINE:
        return f"{_bbox(box)}; textangle {round(-math.degrees(angle)) % 360}"
    slope = math.tan(angle)
    return f"{_bbox(box)}; baseline {slope:.3f} {round(y + slope * (left - x) - bottom)}"


def _bbox(box: tuple[int, int, int, int]) -> str:
    return "bbox {} {} {} {}".format(*box)


def _open(tag: str, kind: str, name: str, title: str) -> str:
    return f'<{tag} class="{kind}" id="{name}" title="{escape(title)}">'
