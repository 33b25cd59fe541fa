"""Read and write model files: safetensors arrays, with a JSON description in the header."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from nervura.errors import NervuraError
from nervura.io.atomic_write import FileType, OutputFile, write_atomically
from nervura.serialization.document import ModelDocument
from nervura.serialization.encoding import decode_model, encode_model
from nervura.serialization.migrations import FORMAT_VERSION, migrate_document

MODEL_FILE_TYPE = FileType(rb'.{8}\{"__metadata__":\{"nervura":')

_CORRUPTION_ERRORS = (
    *(safetensors.SafetensorError, ValueError, TypeError, LookupError, AttributeError),
    *(RecursionError, OverflowError),
)


def save(model: Any, path: str | Path) -> None:
    """Write a model to a file that contains no pickle.

    The file stores the parameters, the fitted attributes and the `set_output` setting. It is
    written atomically, and every later release of nervura can load it.

    Parameters
    ----------
    model : object
        A nervura model, fitted or not, or a scikit-learn `Pipeline` of such models with
        `StandardScaler`, `MinMaxScaler`, `MaxAbsScaler`, `RobustScaler`, `Normalizer` or `PCA`.
    path : str or Path
        The file to write. Missing parent directories are created.

    Raises
    ------
    NervuraError
        If `model` contains an unsupported type, or if `path` exists and is not a model file.

    See Also
    --------
    load : Read the file.

    Examples
    --------
    >>> import tempfile
    >>> from nervura import SOM, load, save
    >>> som = SOM((1, 2), random_state=0).fit([[0.0], [0.1], [5.0], [5.1]])
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     save(som, f"{directory}/som.nervura")
    ...     load(f"{directory}/som.nervura").hits_.sum().item() == 4
    True
    """

    def write_model(temporary_path: Path) -> None:
        temporary_path.write_bytes(serialize_model(model))

    write_atomically([OutputFile(Path(path), MODEL_FILE_TYPE, write_model)])


def serialize_model(model: Any) -> bytes:
    """Return the bytes of the model file of `model`."""
    return serialize_document(encode_model(model))


def serialize_document(document: ModelDocument, version: int = FORMAT_VERSION) -> bytes:
    """Return the bytes of a model file with the content `document` and its checksum."""
    header = {"format": version, "sha256": _compute_checksum(document), "model": document.model}
    metadata = {"nervura": json.dumps(header, allow_nan=False)}
    return safetensors.numpy.save(dict(document.arrays), metadata)


def _compute_checksum(document: ModelDocument) -> str:
    """Hash the JSON value and each array. Files store the result, so it must never change."""
    digest = hashlib.sha256(json.dumps(document.model).encode())
    for name, array in sorted(document.arrays.items()):
        digest.update(f"{name} {array.dtype.name} {list(array.shape)}".encode())
        digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")))
    return digest.hexdigest()


def load(path: str | Path) -> Any:
    """Read a model from a file that `save` or a nervura command wrote.

    No code from the file is executed: only registered types are constructed. The checksum, the
    shapes and the indices are validated. A file of an earlier format is migrated in memory.

    Parameters
    ----------
    path : str or Path
        The model file.

    Returns
    -------
    object
        The model, in the state in which it was saved.

    Raises
    ------
    FileNotFoundError
        If `path` does not exist.
    NervuraError
        If the file is not a model file, is corrupt, or has a newer format than this release reads.

    See Also
    --------
    save : Write a model file.
    """
    if not MODEL_FILE_TYPE.matches(Path(path).resolve(strict=True)):
        raise NervuraError(
            f'"{path}" is not a nervura model file. `nervura map` writes one as model.nervura.'
        )
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["nervura"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if (version := header["format"]) <= FORMAT_VERSION:
            document = ModelDocument(header["model"], arrays)
            if (version != 1 or "sha256" in header) and (  # Format 1 has no checksum.
                header["sha256"] != _compute_checksum(document)
            ):
                raise NervuraError("its content does not match its checksum")
            return decode_model(migrate_document(document, version))
    except _CORRUPTION_ERRORS as error:
        reason = str(error).removesuffix(".")
        raise NervuraError(f'"{path}" is corrupt: {reason}. Save the model again.') from None
    raise NervuraError(
        f'"{path}" has format {version}, but this release reads formats up to {FORMAT_VERSION}. '
        "Upgrade nervura."
    )
