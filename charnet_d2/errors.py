"""The one exception that means "your input is wrong", as opposed to "our code is wrong"."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message is one line that names the file or setting, and the cause."""


class MissingPackageError(ImportError):
    """A feature needs packages that a plain install leaves out. The message says how to get them."""


@contextmanager
def training_packages(feature: str) -> Iterator[None]:
    """Explain an import that fails for want of torch, detectron2 or the training extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingPackageError(
            f"{feature} needs {error.name}: run `make env` in a clone, or `conda install -c conda-forge"
            ' detectron2` and then `pip install ".[train]"`'
        ) from None


def report(error: Exception) -> None:
    """Print an error as one line on standard error."""
    named = isinstance(error, OSError) and error.filename
    message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and named else str(error)
    print("error:", *message.splitlines(), file=sys.stderr)


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """Turn bad input into one line and exit status 1, in place of a traceback."""
    try:
        yield
    except (InputError, OSError, FloatingPointError, MissingPackageError) as error:
        report(error)
        raise SystemExit(1) from None
