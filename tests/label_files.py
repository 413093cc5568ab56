"""Label files in each format, made up."""

import json

import numpy as np
from scipy.io import savemat

TEXTS = ["Hello", "1,000", "2013", "a, b", "###", "#1", "café", 'Joe\'s "bar"', "true", "0.5"]
BOXES = [[10, top, 90, top, 90, top + 8, 10, top + 8] for top in range(0, 100, 10)]
WORDS = list(zip(TEXTS, BOXES, strict=True))
SMALL_SET = {"img_1": WORDS[:6], "img_2": [], "img_10": WORDS[6:]}
QUAD = "1,2,30,2,30,9,1,9"


def pairs(box):
    return np.reshape(box, (-1, 2)).tolist()


def commas(box):
    return ",".join(map(str, box))


def per_picture(name, row):
    return {name.format(stem): "".join(row(*word) + "\n" for word in words) for stem, words in SMALL_SET.items()}


def icdar2013_row(gap):
    return lambda text, box: gap.join([*map(str, box[:2] + box[4:6]), json.dumps(text, ensure_ascii=False)])


def totaltext_row(text, box):
    text, xs, ys = "#" if text == "###" else text, np.array(box[::2]), np.array(box[1::2])
    return f"x: [{xs}], y: [{str(ys).replace(' ', chr(10), 1)}], ornt: [u'h'], transcriptions: [u{text!a}]"


def items(words, text_key, points_key):
    return [{text_key: text, points_key: pairs(box)} for text, box in words]


def labelme_files(shape):
    return {
        f"{stem}.json": json.dumps(
            {"shapes": [shape(*word) for word in words], "imagePath": f"..\\old\\{stem}.jpg"}, indent=1
        )
        for stem, words in SMALL_SET.items()
    }


def coco_file(annotations, names=("a.jpg",)):
    images = [{"id": index, "file_name": name} for index, name in enumerate(names)]
    return {
        "a.json": json.dumps({"images": images, "annotations": [{"image_id": 0, **entry} for entry in annotations]})
    }


FILES = {
    "icdar2015": per_picture("gt_{}.txt", lambda text, box: f"{commas(box)},{text}"),
    "icdar2015 typed": per_picture("gt_{}.txt", lambda text, box: " , ".join([*(f"{n}.0" for n in box), text])),
    "icdar2013 train": per_picture("gt_{}.txt", icdar2013_row(" ")),
    "icdar2013 test": per_picture("gt_{}.txt", icdar2013_row(", ")),
    "mlt2017": per_picture("gt_{}.txt", lambda text, box: f"{commas(box)},Latin,{text}"),
    "polygons": per_picture("{}.jpg.txt", lambda text, box: f"{commas(box)},{text}"),
    "icdar2015 sroie": per_picture("{}.csv", lambda text, box: f"{commas(box)},{text}"),
    "icdar2015 spreadsheet": per_picture(
        "{}.csv", lambda text, box: '{},"{}"'.format(commas(box), text.replace('"', '""'))
    ),
    "adelaidet": per_picture("{}.txt", lambda text, box: f"{commas(box)},####{text}"),
    "totaltext unclosed": per_picture("poly_gt_{}.txt", lambda text, box: totaltext_row(text, box)[:-1]),
    "mmocr": {
        "a.json": json.dumps(
            {
                "metainfo": {"category": [{"id": 0, "name": "text"}]},
                "data_list": [
                    {
                        "img_path": f"{stem}.jpg",
                        "instances": [
                            {"bbox": box[:2] + box[4:6], "ignore": 1}
                            if text == "###"
                            else {"polygon": box, "text": text, "ignore": False}
                            for text, box in words
                        ],
                    }
                    for stem, words in SMALL_SET.items()
                ],
            }
        )
    },
    "totaltext": per_picture("poly_gt_{}.txt", totaltext_row),
    "jsonl": {
        "a.jsonl": "\n".join(
            json.dumps({"file": f"{stem}.jpg", "words": items(words, "text", "polygon")})
            for stem, words in SMALL_SET.items()
        )
    },
    "paddleocr": {
        "Label.txt": "\n".join(
            f"old name/{stem}.jpg\t{json.dumps(items(words, 'transcription', 'points'), ensure_ascii=False)}"
            for stem, words in SMALL_SET.items()
        ),
        "fileState.txt": "img_1.jpg\t1\n",
    },
    "labelme": labelme_files(lambda text, box: {"label": text, "points": pairs(box)}),
    "labelme-description": labelme_files(
        lambda text, box: {
            "label": "text",
            "description": text,
            "shape_type": "rectangle",
            "points": [box[4:6], box[:2]],
        }
    ),
    "coco": coco_file(
        [
            {"image_id": index, "segmentation": [box], "text": text}
            for index, words in enumerate(SMALL_SET.values())
            for text, box in words
        ],
        [f"{stem}.jpg" for stem in SMALL_SET],
    ),
}


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def contents(page):
    return [(word.text, word.polygon.ravel().tolist()) for word in page]


def cells(rows):
    table = np.empty((len(rows), len(rows[0]) if rows else 0), object)
    for row, column in np.ndindex(table.shape):
        table[row, column] = rows[row][column]
    return table


def save_synthtext(path, samples):
    def boxes(flat):
        return np.reshape(flat, (-1, 4, 2)).T.squeeze().astype(float)

    rows = [(name, np.array(blocks), boxes(words), boxes(chars)) for name, blocks, words, chars in samples]
    columns = zip(("imnames", "txt", "wordBB", "charBB"), zip(*rows, strict=True), strict=True)
    savemat(path, {name: cells([column]) for name, column in columns})
