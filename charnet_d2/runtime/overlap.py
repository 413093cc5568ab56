"""Work on several pictures at once, with the results in order and few pictures in memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ..images import Frame

Result = TypeVar("Result")

_PIXELS_AT_ONCE = 26_000_000  # Two phone photos. A larger picture is worked on alone.


def overlap(
    prepare: Callable[[int], Callable[[Frame], Result]], frames: Iterator[Frame], workers: int
) -> Generator[Result, None, None]:
    """Map over frames, which are taken in the caller's thread, at most `workers` + 1 ahead of the results.

    `prepare(n)` gives the function to apply, fit for n calls at once.
    """
    if workers == 1:
        yield from map(prepare(1), frames)
        return
    failures: list[Exception] = []
    frames = _until_failure(frames, failures)
    frame, following = next(frames, None), next(frames, None)
    work = prepare(workers if following else 1)  # A lone picture gets all the cores.
    pending: deque[tuple[Future[Result], int]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        while frame:
            while pending and frame.area + sum(area for _, area in pending) > _PIXELS_AT_ONCE:
                yield pending.popleft()[0].result()
            pending.append((pool.submit(work, frame), frame.area))
            # One more than there are workers waits its turn, so that none idles while a result is used.
            while pending and (len(pending) > workers or pending[0][0].done()):
                yield pending.popleft()[0].result()
            frame, following = following or next(frames, None), None
        while pending:
            yield pending.popleft()[0].result()
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise failures[0]


def _until_failure(frames: Iterator[Frame], failures: list[Exception]) -> Iterator[Frame]:
    """The results of what came before a failure are still due."""
    try:
        yield from frames
    except Exception as error:
        failures.append(error)
