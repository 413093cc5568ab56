"""The one exception that means "your input is wrong", as opposed to "our code is wrong"."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message is one line that names the file or setting, and the cause."""


def report(error: Exception) -> None:
    """Print an error as one line on standard error."""
    named = isinstance(error, OSError) and error.filename
    message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and named else str(error)
    print(f"error: {message}", file=sys.stderr)


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """Turn bad input into one line and exit status 1, in place of a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        report(error)
        raise SystemExit(1) from None
