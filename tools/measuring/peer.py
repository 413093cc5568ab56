"""RapidOCR at its fastest. As a script it prints the text of the files given, and imports nothing of ours."""

import os
import sys
from typing import Any


def load_peer() -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import EngineType, RapidOCR

    engines = {f"{part}.engine_type": EngineType.OPENVINO for part in ("Det", "Cls", "Rec")}
    return RapidOCR(params={**engines, "Global.use_cls": False, "Global.log_level": "critical"})


if __name__ == "__main__":
    peer = load_peer()
    for path in sys.argv[1:]:
        print(*(getattr(peer(path), "txts", None) or ()), sep="\n")
