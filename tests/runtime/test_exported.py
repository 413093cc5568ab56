import subprocess
import sys

_FIRST_USES_AT_ONCE = """
import faulthandler, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from charnet_d2.runtime.exported import openvino

def first_use(_):
    sys.setprofile(lambda *_: time.sleep(0.01))  # Lets the other thread in wherever Python code runs.
    start.wait()
    return openvino.Type.u8.to_dtype().name

start = threading.Barrier(2)
faulthandler.dump_traceback_later(120, exit=True)  # Ends a deadlock.
print(*ThreadPoolExecutor(2).map(first_use, range(2)))
"""


def test_two_threads_may_be_the_first_to_hand_openvino_an_array():
    assert subprocess.check_output([sys.executable, "-c", _FIRST_USES_AT_ONCE], text=True) == "uint8 uint8\n"
