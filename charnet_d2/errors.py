"""The one exception that means "your input is wrong", as opposed to "our code is wrong"."""

import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm


class InputError(ValueError):
    """Bad input. The message is one line that names the file or setting, and the cause."""


class MissingPackageError(ImportError):
    """A feature needs packages that a plain install leaves out. The message says how to get them."""


@contextmanager
def blame(place: str) -> Iterator[None]:
    """Report whatever goes wrong while parsing as bad input at `place`."""
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{place}: not UTF-8 text; save it as UTF-8") from None
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing") from None
    except (TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise InputError(f"{place}: not the expected structure ({error})") from None
    except (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise InputError(f"{place}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def training_packages(feature: str) -> Iterator[None]:
    """Explain an import that fails for want of torch, detectron2 or the training extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingPackageError(
            f"{feature} needs {error.name}: run `make env` in a clone, or `conda install -c conda-forge"
            ' detectron2` and then `pip install "charnet_d2[train]"`'
        ) from None


def report(error: Exception) -> None:
    """Print an error as one line on standard error, clear of any progress bar."""
    named = isinstance(error, OSError) and error.filename
    message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and named else str(error)
    tqdm.write(f"error: {' '.join(message.splitlines())}", sys.stderr)


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """Turn bad input into one line and exit status 1, in place of a traceback."""
    try:
        yield
    except BrokenPipeError:  # As in `charnet spot photos/ | head`. Python would flush the pipe again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(1) from None
    except (InputError, OSError, FloatingPointError, MissingPackageError) as error:
        report(error)
        raise SystemExit(1) from None
