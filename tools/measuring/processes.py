"""Times whole programs, from start to exit."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# A child of this large process would be charged for its memory, so a small one stands between.
_MEASURED_RUN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(1000 * (time.perf_counter() - start), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""
# It uses only what every release has, so that an older checkout can run it too.
_PREDICTOR_RUN = """
import sys, time, cv2
from detectron2.engine import DefaultPredictor
from charnet_d2 import get_config
predictor, photos = DefaultPredictor(get_config("lite")), list(map(cv2.imread, sys.argv[1:]))
predictor(photos[0])
start = time.perf_counter()
for photo in photos:
    predictor(photo)
print(1000 * (time.perf_counter() - start) / len(photos))
"""


class Cost(NamedTuple):
    milliseconds: float
    megabytes: float


def run_script(script: Path, *arguments: str | Path, **environment: str) -> Cost:
    command = [sys.executable, "-c", _MEASURED_RUN, sys.executable, script, *arguments]
    return Cost(*map(float, subprocess.check_output(list(map(str, command)), env=os.environ | environment).split()))


def predictor_milliseconds(checkout: Path, photos: list[Path]) -> float:
    return float(subprocess.check_output([sys.executable, "-c", _PREDICTOR_RUN, *photos], cwd=checkout).split()[-1])
