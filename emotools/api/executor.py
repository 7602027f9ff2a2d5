"""Run the scoring pipeline on texts in the calling thread."""

from collections.abc import Callable, Iterator
from typing import Any

from emotools.api.columns import Texts, iterate_text_batches
from emotools.scoring.pipeline import Buffer


class _MemoryBuffer(list[Any]):
    add = list.append

    def drain(self) -> Iterator[Any]:
        return iter(self)


class TextExecutor:
    """Runs each batch as it comes, and buffers in memory."""

    def map_source[Result](self, function: Callable[[list[str]], Result], texts: Texts | None) -> Iterator[Result]:
        return map(function, iterate_text_batches(texts))

    def create_buffer(self) -> Buffer:
        return _MemoryBuffer()

    def map_buffer[Result](self, function: Callable[[Any], Result], buffer: Buffer) -> Iterator[Result]:
        return map(function, buffer.drain())
