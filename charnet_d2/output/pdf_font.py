"""The font of a PDF's invisible text. Its one glyph, a box, stands for every character of every script."""

import struct
from collections.abc import Mapping

# In thousandths of the font's size:
ADVANCE, ASCENT, DESCENT = 500, 800, -200
_EM = 1000
_ENTRIES_A_SECTION = 100  # the most that a CMap allows


def font_program() -> bytes:
    """A TrueType file with the tables that PDF asks for. Viewers highlight a found word by its glyphs' extents."""
    box = 0, DESCENT, ADVANCE, ASCENT
    steps = 0, 0, ADVANCE, 0, DESCENT, _EM, 0, -_EM  # from corner to corner: each x, then each y
    glyph = struct.pack(">5h2H4B8h2x", 1, *box, 3, 0, *[1] * 4, *steps)
    tables = {
        b"glyf": glyph,
        b"head": struct.pack(">4I2H16x4h5h", 0x10000, 0x10000, 0, 0x5F0F3CF5, 3, _EM, *box, 0, 8, 2, 0, 0),
        b"hhea": struct.pack(">I8h14xH", 0x10000, ASCENT, DESCENT, 0, ADVANCE, 0, 0, ADVANCE, 1, 2),
        b"hmtx": struct.pack(">4h", ADVANCE, 0, ADVANCE, 0),
        b"loca": struct.pack(">3H", 0, 0, len(glyph) // 2),
        b"maxp": struct.pack(">I6H16x", 0x10000, 2, 4, 1, 0, 0, 1),
    }
    directory, body = struct.pack(">I4H", 0x10000, len(tables), 64, 2, 16 * len(tables) - 64), b""
    for tag, table in tables.items():
        padded = table + bytes(-len(table) % 4)
        checksum = sum(struct.unpack(f">{len(padded) // 4}I", padded)) % 2**32
        directory += struct.pack(">4s3I", tag, checksum, 12 + 16 * len(tables) + len(body), len(table))
        body += padded
    return directory + body


def unicode_map(codes: Mapping[str, int]) -> bytes:
    """The CMap that tells a viewer which character each code is."""
    entries = [f"<{code:04x}> <{char.encode('utf-16-be').hex()}>" for char, code in codes.items()]
    rows = [
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
        "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
        "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
        "1 begincodespacerange <0000> <ffff> endcodespacerange",
    ]
    for start in range(0, len(entries), _ENTRIES_A_SECTION):
        section = entries[start : start + _ENTRIES_A_SECTION]
        rows += [f"{len(section)} beginbfchar", *section, "endbfchar"]
    return "\n".join([*rows, "endcmap CMapName currentdict /CMap defineresource pop end end"]).encode()
