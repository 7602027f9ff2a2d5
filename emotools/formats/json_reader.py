"""Read JSON arrays, concatenated JSON values and JSON lines, keeping each value's own text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from emotools.errors import DataError, RecordError, quote_value
from emotools.formats.options import ReadResult
from emotools.records.batch import RejectedLine, get_json_type_name, parse_record

_NEXT_ELEMENT = re.compile(r'\s*+,\s*+(?=[{"])')
_NON_SPACE = re.compile(r"\S")
_NUMBER_TAIL = re.compile(r"[.eE+-]*\Z")
_MAX_LISTED_KEYS = 12


def _find_object_arrays(value: Any, prefix: str = "", max_depth: int = 5) -> Iterator[str]:
    """Yield the dotted path of each array of objects that the object `value` has outside other arrays."""
    for key, member in value.items() if isinstance(value, dict) and max_depth else ():
        if isinstance(member, list) and member and all(isinstance(element, dict) for element in member):
            yield prefix + key
        yield from _find_object_arrays(member, f"{prefix}{key}.", max_depth - 1)


class JsonReader:
    """Streams the elements of JSON arrays. A value outside an array counts as an array of one."""

    def __init__(self, segments: Iterator[str], name: str, max_element_length: int) -> None:
        self._segments = segments
        self._name = name
        self._max_element_length = max_element_length
        self._decoder = json.JSONDecoder(parse_int=len, parse_float=len)  # numbers are validated, not converted
        self._buffer = ""
        self._position = 0
        self._line = 1
        self._line_position = 0  # where in the buffer `_line` was counted

    def _get_line(self) -> int:
        self._line += self._buffer.count("\n", self._line_position, self._position)
        self._line_position = self._position
        return self._line

    def make_error(self, message: str) -> DataError:
        """Return an error with `message` for the current line."""
        return DataError(f"{self._name}:{self._get_line()}: {message}")

    def _fill_buffer(self) -> bool:
        """Double the unread text, so that parsing a long element again takes linear time. False at the end."""
        self._get_line()
        parts, added_length = [self._buffer[self._position :]], 0
        if len(parts[0]) > self._max_element_length:
            raise self.make_error(
                "not valid JSON, or an element is too long; if it is valid, name the array in it with `records`, "
                "or raise `max_line_mib`"
            )
        for segment in self._segments:
            parts.append(segment)
            if (added_length := added_length + len(segment)) > len(parts[0]):
                break
        self._buffer, self._position, self._line_position = "".join(parts), 0, 0
        return added_length > 0

    def peek_character(self) -> str:
        """Skip white space and return the next character, or "" at the end."""
        while not (match := _NON_SPACE.search(self._buffer, self._position)):
            self._position = len(self._buffer)
            if not self._fill_buffer():
                return ""
        self._position = match.start()
        return match[0]

    def read_value(self) -> tuple[Any, int]:
        """Consume the next value. Return it, with each number replaced by its length, and its start in the buffer."""
        if not self._buffer.startswith("{", self._position):
            self.peek_character()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._position)
                # A number at the end of the buffer may continue in the next segment.
                if not (type(value) is int and _NUMBER_TAIL.match(self._buffer, end)):
                    break
                end -= self._position
                if not self._fill_buffer():
                    break
            except json.JSONDecodeError as error:
                if not self._fill_buffer():
                    raise self.make_error(f"not valid JSON, or truncated ({error.msg})") from None
            except RecursionError:
                raise self.make_error("the JSON is nested too deeply") from None
        start, self._position = self._position, end
        return value, start

    def _consume_character(self, expected: str) -> str:
        if not (character := self.peek_character()) or character not in expected:
            raise self.make_error(f"the JSON is invalid or truncated: expected {' or '.join(expected)}")
        self._position += 1
        return character

    def iterate_elements(self, brackets: str = "[]") -> Iterator[None]:
        """Stop before each element of the array at the current position. The caller must consume the element."""
        self._consume_character(brackets[0])
        separators = "," + brackets[1]
        while self.peek_character() != brackets[1]:
            yield
            while match := _NEXT_ELEMENT.match(self._buffer, self._position):
                self._position = match.end()
                yield
            if self._consume_character(separators) != ",":
                return
        self._position += 1

    def iterate_keys(self) -> Iterator[str]:
        """Yield the keys of the object at the current position. The caller must consume each value."""
        for _ in self.iterate_elements("{}"):
            if not isinstance(key := self.read_value()[0], str):
                raise self.make_error("not valid JSON: a key is not a string")
            self._consume_character(":")
            yield key

    def skip_value(self, max_depth: int = 3) -> None:
        """Consume the next value. Its outer levels are streamed, so it may be longer than an element."""
        character = self.peek_character() if max_depth else ""
        if character in {"{", "["}:
            for _ in self.iterate_keys() if character == "{" else self.iterate_elements():
                self.skip_value(max_depth - 1 if character == "{" else 0)
        else:
            self.read_value()

    def _convert_element(self, value: Any, start: int) -> ReadResult:
        serialized = self._buffer[start : self._position].encode()
        if b"\n" in serialized or b"\r" in serialized:
            serialized = b"".join(map(bytes.lstrip, serialized.splitlines()))
        if isinstance(value, dict | str):
            return serialized if isinstance(value, dict) else b'{"text":%b}' % serialized
        return RejectedLine(
            self._get_line(), f"an element must be an object or a text, not {get_json_type_name(value)}", serialized
        )

    def _read_array(self) -> Iterator[ReadResult]:
        for _ in self.iterate_elements():
            yield self._convert_element(*self.read_value())

    def _read_path(self, path: str, full_path: str) -> Iterator[ReadResult]:
        """Yield the elements of the array at `path` below the next value. An array on the way is searched in turn."""
        character = self.peek_character()
        if character == "[" and not path:
            yield from self._read_array()
        elif character == "[":
            for _ in self.iterate_elements():
                yield from self._read_path(path, full_path)
        elif character == "{":
            keys: list[str] = []
            is_found = False
            for key in self.iterate_keys():
                if path and f"{path}.".startswith(f"{key}."):
                    is_found = True
                    yield from self._read_path(path[len(key) + 1 :], full_path)
                else:
                    keys += [key] * (len(keys) < _MAX_LISTED_KEYS)
                    self.skip_value()
            if not is_found:
                raise self.make_error(
                    f"no array at {quote_value(full_path)} (the object has: {', '.join(keys)}); correct `records`"
                )
        else:
            type_name = get_json_type_name(self.read_value()[0])
            raise self.make_error(f"no array at {quote_value(full_path)}, but {type_name}; correct `records`")

    def read_records(self, path: str | None = None, *, rejects_envelope: bool = False) -> Iterator[ReadResult]:
        """Yield the records of each top-level value, or of the array at the dotted `path` in it.

        With `rejects_envelope`, an input that is one object with arrays of objects and no `text` raises DataError.
        """
        while character := self.peek_character():
            if path is not None:
                yield from self._read_path(path.removeprefix("."), path)
            elif character == "[":
                yield from self._read_array()
            else:
                value, start = self.read_value()
                result = self._convert_element(value, start)
                paths = list(_find_object_arrays(value)) if rejects_envelope else []
                if paths and "text" not in value and not self.peek_character():
                    choices = " or ".join(f"`records={path}`" for path in paths[:_MAX_LISTED_KEYS])
                    raise DataError(
                        f"{self._name}: this is one object with an array of objects; read the array with {choices}, "
                        "or the object as one record with `input_format=json`"
                    )
                yield result
            rejects_envelope = False


def read_json_lines(lines: Iterator[str]) -> Iterator[ReadResult]:
    """Each non-blank line as it is, or its rejection if it is not a JSON object."""
    for number, line in enumerate(lines, 1):
        if content := line.strip().removeprefix("\ufeff").encode():
            try:
                parse_record(content)
            except RecordError as error:
                yield RejectedLine(number, str(error), line.rstrip("\n").encode())
            else:
                yield content
