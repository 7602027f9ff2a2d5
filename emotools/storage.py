"""Versioned files that users keep. Each names its format and version, so that later releases can check them."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple
from zipfile import BadZipFile
from zlib import error as ZlibError  # noqa: N812

import numpy as np
import orjson

from emotools.arrays import Array
from emotools.errors import DataError
from emotools.streams.pipes import check_failure_markers
from emotools.streams.serialization import to_json
from emotools.streams.source import Source

_CONTENT_ERRORS = (LookupError, TypeError, ValueError, AttributeError, EOFError, RecursionError, BadZipFile, ZlibError)


def _parse_json(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:  # `to_json` can write lone surrogates, which orjson rejects
        return json.loads(text)


class StoredFormat(NamedTuple):
    """A file format: its `name`, the latest `version`, and the command that writes it (`producer`)."""

    name: str
    version: int
    producer: str

    def get_header(self) -> dict[str, Any]:
        """Return the `format` and `version` members that start a file."""
        return {"format": self.name, "version": self.version}

    @contextmanager
    def translate_errors(self, name: str) -> Iterator[None]:
        """Convert any error from missing or malformed content in the file `name` to one DataError."""
        try:
            yield
        except _CONTENT_ERRORS as error:
            if type(error) is DataError:
                raise
            raise DataError(f"{name}: invalid or truncated {self.name} file; make one with {self.producer}") from error

    def validate_header(self, content: Mapping[str, Any], name: str) -> None:
        """Raise DataError unless `content`, from the file `name`, has this format and a supported version."""
        if str(content["format"]) != self.name:
            raise DataError(f"{name}: this is {content['format']}, not {self.name}; make one with {self.producer}")
        if int(content["version"]) > self.version:
            raise DataError(f"{name}: {self.name} version {content['version']} needs a newer emotools; upgrade it")

    def to_json(self, content: Mapping[str, Any]) -> bytes:
        """Return the header and `content` as one line of JSON."""
        return to_json(self.get_header() | dict(content)) + b"\n"

    @contextmanager
    def open_json(self, path: str) -> Iterator[dict[str, Any]]:
        """Yield the validated content of the file at `path`. The `with` block runs under `translate_errors`."""
        source = Source(path)
        data = b"".join(source.read_chunks())
        check_failure_markers(data[-200:].decode(errors="replace"), source.name)
        with self.translate_errors(source.name):
            content = _parse_json(data.decode("utf-8-sig"))
            self.validate_header(content, source.name)
            yield content

    def to_npz(self, arrays: Mapping[str, Any], *, compressed: bool = True) -> bytes:
        """Return the header and `arrays` as an npz archive. Equal content gives equal bytes."""
        buffer = io.BytesIO()
        save_arrays = np.savez_compressed if compressed else np.savez
        save_arrays(buffer, allow_pickle=False, **self.get_header() | dict(arrays))
        return buffer.getvalue()

    @contextmanager
    def open_npz(self, data: bytes, name: str, *alternatives: StoredFormat) -> Iterator[dict[str, Array]]:
        """Like `open_json`, for the npz archive `data` from the file `name`. It may be of `alternatives`."""
        with self.translate_errors(name):
            content = dict(np.load(io.BytesIO(data), allow_pickle=False))
            stored_format = next((item for item in alternatives if item.name == content["format"]), self)
        with stored_format.translate_errors(name):
            stored_format.validate_header(content, name)
            yield content
