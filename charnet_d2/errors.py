"""The one exception that means "your input is wrong", as opposed to "our code is wrong"."""

import os
import re
import signal
import sys
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

# What a terminal would obey, break a line at, or reverse text for.
_CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class InputError(ValueError):
    """Bad input. The message is one line that names the file or setting, and the cause."""


class FileError(OSError, InputError):
    """A file that the system cannot open, read or write."""

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}"


class MissingFileError(FileError, FileNotFoundError):
    """A file that is not there."""


class MissingPackageError(ImportError):
    """A feature needs packages that a plain install leaves out. The message says how to get them."""


def file_error(place: object, error: OSError) -> FileError:
    """The system's error, with the file's name, which it lacks after a failed read or write."""
    kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
    return kind(error.errno, error.strerror or str(error), str(place))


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
    except OSError as error:
        raise file_error(place, error) from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise InputError(f"{place}: {error}") from None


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


def printable(text: str) -> str:
    """One line that a terminal shows as it is: control codes are spelled out, like \\x1b."""
    return _CONTROL_CODES.sub(lambda code: code[0].encode("unicode_escape").decode(), text)


def note(message: str) -> None:
    """Print one line on standard error, clear of any progress bar."""
    from tqdm import tqdm  # It takes a tenth of a cold start.

    tqdm.write(printable(message), sys.stderr)


def report(error: Exception) -> None:
    note(f"error: {file_error(error.filename, error) if isinstance(error, OSError) and error.filename else error}")


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """In place of a traceback: one line and exit status 1 for bad input, and 130 for Ctrl-C."""
    try:
        yield
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except BrokenPipeError:  # As in `charnet spot photos/ | head`.
        abandon_stdout()
        raise SystemExit(1) from None
    except (InputError, OSError, FloatingPointError, MissingPackageError) as error:
        report(error)
        raise SystemExit(1) from None


def abandon_stdout() -> None:
    """After a failed write. Python would try it again on exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C until the end. A second one acts at once.

    It would cut a line that is being written, and a compiled module that is loading turns it into an ImportError.
    """
    handler, caught = signal.getsignal(signal.SIGINT), []
    if handler is not signal.default_int_handler or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: caught.append(signal.signal(signal.SIGINT, handler)))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if caught:
        raise KeyboardInterrupt
