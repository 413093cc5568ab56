"""Keeps compiled models between runs, since compiling is the largest part of a cold start.

OpenVINO's own cache writes in place and grows without bound. A file here is a checksum and then the model.
"""

import hashlib
import io
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import cache_folder, write_atomically

_MOST_FILES = 16  # a few sets of weights, each at a few numbers of threads


def compile_cached(core: Any, graph: Any, digest: bytes, options: dict[str, Any]) -> Any:
    """`graph` is some outputs of the model whose file has this `digest`. A cache that fails costs only time."""
    machine = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    outputs = [sorted(output.get_names()) for output in graph.outputs]
    key = hashlib.sha256(digest)
    key.update(repr([core.get_versions("CPU")["CPU"].build_number, machine, outputs, options]).encode())
    name = Path("compiled", f"{key.hexdigest()}.blob")
    with suppress(OSError, RuntimeError):
        with (cache_folder() / name).open("rb") as file:
            checksum, blob = file.read(4), file.read()
        if blob and checksum == _checksum(blob):
            return core.import_model(blob, "CPU", options)
    compiled = core.compile_model(graph, "CPU", options)
    with suppress(OSError, RuntimeError, InputError):
        compiled.export_model(stream := io.BytesIO())
        _store(cache_folder() / name, stream.getvalue())
    return compiled


def _store(path: Path, blob: bytes) -> None:
    with write_atomically(path, binary=True) as file:
        file.writelines([_checksum(blob), blob])
    for old in sorted(path.parent.glob("*.blob"), key=lambda other: other.stat().st_mtime_ns)[:-_MOST_FILES]:
        old.unlink()


def _checksum(blob: bytes) -> bytes:
    return zlib.crc32(blob).to_bytes(4, "big")
