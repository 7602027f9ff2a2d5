"""Read the JSON that Telegram Desktop exports for one chat or for a whole account."""

from collections.abc import Iterator
from typing import Any

from emotools.errors import DataError
from emotools.formats.json_reader import JsonReader
from emotools.records.batch import Record


def _convert_message(message: Any) -> Record:
    text = message.get("text")
    if isinstance(text, list):  # formatted text is a list of strings and entities
        text = "".join(part if isinstance(part, str) else part["text"] for part in text)
    is_service = message.get("type") == "service"
    return {
        "time": message["date"],
        # A deleted account has an id but no name.
        "speaker": message.get("actor" if is_service else "from") or message.get("from_id"),
        "text": None if is_service or not text else text,
    }


def _read_object(reader: JsonReader, *, is_nested: bool) -> Iterator[Record]:
    """Yield the messages of the account, chat list or chat at the position of `reader`."""
    chat: Record = {}
    for key in reader.iterate_keys():
        if key == "messages":
            label = {"chat": chat.get("name") or chat.get("type")} if is_nested else {}
            for _ in reader.iterate_elements():
                message = reader.read_value()[0]
                try:
                    yield _convert_message(message) | label
                except KeyError, TypeError, AttributeError:
                    raise reader.make_error("not a Telegram message; `records` reads any other array") from None
        elif key in {"chats", "left_chats"} and not is_nested:
            yield from _read_object(reader, is_nested=True)
        elif key == "list":
            for _ in reader.iterate_elements():
                yield from _read_object(reader, is_nested=True)
        elif key in {"name", "type"}:
            chat[key] = reader.read_value()[0]
        else:
            reader.skip_value()


def read_telegram(reader: JsonReader, name: str) -> Iterator[Record]:
    """Yield a record for each message; in the export of an account it also has `chat`. `name` is for errors."""
    is_empty = True
    while reader.peek_character():
        for record in _read_object(reader, is_nested=False):
            is_empty = False
            yield record
    if is_empty:
        raise DataError(f"{name}: no Telegram message was found; name the format with `input_format`")
