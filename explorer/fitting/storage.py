"""Loading a saved model of any kind. docs/model-format.md specifies the file."""

import json
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from explorer._util.validation import validate_integer
from explorer.errors import InputError
from explorer.fitting.model import FittedDensity
from explorer.fitting.serialization import FORMAT_NAME, JsonRecord
from explorer.fitting.single.loading import read_single_density
from explorer.limits import MODEL_BYTES

MAX_VERSION = 1

_READERS: dict[str, Callable[[JsonRecord], FittedDensity]] = {"single": read_single_density}
"""By kind of model, the function that validates a record and builds the model."""


def load(source: str | os.PathLike[str] | bytes) -> FittedDensity:
    """Read a saved model, and verify its certificate and its mass.

    Parameters
    ----------
    source : str, path-like or bytes
        The path of a file that `FittedDensity.save` wrote, or the file's content.

    Returns
    -------
    FittedDensity
        The model, of the kind that was saved. Its `comparison` is None.

    Raises
    ------
    InputError
        If the file is unreadable, damaged, over the size limit, or from a later version.

    Examples
    --------
    >>> from explorer import fit
    >>> load(fit([1, 2, 2.5, 3, 3.5, 4, 5, 7], degree=4).to_json().encode()).rows
    8
    """
    content = source if isinstance(source, bytes) else _read_file(source)
    MODEL_BYTES.check_value(len(content))
    try:
        record = json.loads(content)
    except ValueError, RecursionError:
        record = None
    if not isinstance(record, dict) or record.get("format") != FORMAT_NAME:
        raise InputError("This is not a model file. Choose a JSON file that Concave Explorer saved.")
    if isinstance(version := record.get("version"), int) and version > MAX_VERSION:
        raise InputError("This model was saved by a later version of Concave Explorer. Upgrade to open it.")
    try:
        with np.errstate(all="ignore"):
            return _read_model(record)
    except KeyError as error:
        reason = f"it has no {error}."
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        reason = str(error) if isinstance(error, InputError) else "a field has the wrong kind of value."
    raise InputError(f"The model file is damaged: {reason} Save the model again, or repeat the fit.")


def _read_file(path: str | os.PathLike[str]) -> bytes:
    try:
        MODEL_BYTES.check_value(Path(path).stat().st_size)
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except TypeError:
        raise InputError(f"source must be a path or bytes; got {type(path).__name__}.") from None


def _read_model(record: JsonRecord) -> FittedDensity:
    version = validate_integer("version", record["version"], min_value=1)
    # Raises for a lone surrogate, which JSON can escape but UTF-8 cannot encode.
    json.dumps(record, ensure_ascii=False).encode()
    # Version 1 has one kind of model, and no key for it.
    return _READERS["single" if version == 1 else record["kind"]](record)
