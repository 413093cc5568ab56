"""MATLAB files, through SciPy, which a plain install lacks."""

from typing import Any

from ...errors import InputError, blame
from .source import LabelFile


def load_mat(file: LabelFile, *names: str) -> dict[str, Any]:
    """Those of the named variables that the file has."""
    try:
        from scipy.io import matlab
    except ImportError:
        raise InputError(f"{file.path}: reading .mat files needs SciPy: pip install scipy") from None
    with blame(str(file.path)), file.open() as stream:
        try:
            return matlab.loadmat(stream, variable_names=names)
        except (matlab.MatReadError, ValueError, OSError, IndexError) as error:
            raise ValueError(f"not a whole MATLAB file ({error})") from None
