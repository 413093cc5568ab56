import io
from xml.etree import ElementTree

import pytest
from pages import turned, typeset

from charnet_d2 import Page
from charnet_d2.output.hocr import HocrWriter


def elements(stream, kind):
    return ElementTree.fromstring(stream.getvalue().encode()).findall(f".//*[@class='{kind}']")


def document(*pages):
    with HocrWriter(stream := io.StringIO()) as writer:
        for page in pages:
            writer.write(page)
    return stream


def test_markup_in_words_and_names_stays_text():
    stream = document(Page('<a>&"\x1b\udcff.png', typeset("<b>R&D</b> Ψ\x00"), 200, 100), Page("b.png", typeset("b")))
    assert [page.get("title") for page in elements(stream, "ocr_page")] == [
        'image "<a>&\\"\ufffd\ufffd.png"; bbox 0 0 200 100; ppageno 0',
        'image "b.png"; bbox 0 0 30 40; ppageno 1',
    ]
    assert [(word.get("id"), word.text, word.get("title")) for word in elements(stream, "ocrx_word")] == [
        ("word_1_1", "<b>R&D</b>", "bbox 20 20 120 40; x_wconf 88"),
        ("word_1_2", "Ψ\ufffd", "bbox 130 20 150 40; x_wconf 88"),
        ("word_2_1", "b", "bbox 20 20 30 40; x_wconf 88"),
    ]


@pytest.mark.parametrize(("degrees", "end"), [(0, "baseline 0.000 0"), (10, "baseline 0.176 -12"), (-90, "angle 90")])
def test_a_line_tells_its_slope(degrees, end):
    (line,) = elements(document(Page("", turned(typeset("Way out", 400, 400), degrees))), "ocr_line")
    assert line.get("title").endswith(end)


def test_an_interrupted_document_is_whole():
    with pytest.raises(KeyboardInterrupt), HocrWriter(stream := io.StringIO()) as writer:
        writer.write(Page("", typeset("kept")))
        raise KeyboardInterrupt
    assert [word.text for word in elements(stream, "ocrx_word")] == ["kept"]
