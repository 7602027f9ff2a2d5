"""A cache that kernels can query without a Python call."""

from collections.abc import Callable, Sized

_MAX_SIZE, _MAX_KEY_LENGTH = 1 << 16, 100


class Memo[Key: Sized, Value](dict[Key, Value]):
    """`memo[key]` is `compute(key)`. Its memory is bounded: it keeps no long key, and starts afresh when it is full."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        value = self._compute(key)
        if len(self) >= _MAX_SIZE:
            self.clear()
        if len(key) < _MAX_KEY_LENGTH:
            self[key] = value
        return value
