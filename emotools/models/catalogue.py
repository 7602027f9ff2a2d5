"""The names of the shipped models, and the stored formats of the models that emo-train can adapt."""

import hashlib
import os
from typing import TYPE_CHECKING

from emotools.arrays import DATA_DIRECTORY
from emotools.errors import DataError
from emotools.storage import StoredFormat

if TYPE_CHECKING:
    from emotools.models.contextual_weights import ContextualModel
    from emotools.models.weights import FastModel

DEFAULT_MODEL = "fast"
MODEL_NAMES = ("fast", "neural")
FAST_MODEL_FILE = StoredFormat("emotools-fast-model", 1, "emo-train")
CONTEXTUAL_MODEL_FILE = StoredFormat("emotools-contextual-model", 1, "emo-train")


def load_model(name: str) -> tuple[FastModel | ContextualModel, dict[str, str]]:
    """Return the shipped model `name`, other than the neural one, or the model in that file, and its signature."""
    from emotools.models.contextual_weights import ContextualModel
    from emotools.models.weights import FastModel

    if name not in MODEL_NAMES and not os.path.exists(name):
        raise DataError(f"{name}: no such model file (the built-in names are {', '.join(MODEL_NAMES)})")
    with open(DATA_DIRECTORY / f"{name}.npz" if name in MODEL_NAMES else name, "rb") as file:
        data = file.read()
    with FAST_MODEL_FILE.open_npz(data, name, CONTEXTUAL_MODEL_FILE) as stored:
        model_class = ContextualModel if stored["format"] == CONTEXTUAL_MODEL_FILE.name else FastModel
        return model_class.from_stored(stored), {"model": name, "checksum": hashlib.sha256(data).hexdigest()}


def serialize_model(model: FastModel | ContextualModel) -> bytes:
    """Return the content of the file of `model`. It is not compressed, so that it loads quickly."""
    from emotools.models.weights import FastModel

    stored_format = FAST_MODEL_FILE if isinstance(model, FastModel) else CONTEXTUAL_MODEL_FILE
    return stored_format.to_npz(model.to_stored(), compressed=False)
