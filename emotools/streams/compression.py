"""Compressed streams. Only the decompressor classes are used, because the file-like readers ignore some errors."""

import importlib
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from emotools.errors import DataError

_ZSTD_WINDOW_LOG = 31  # Reddit's archives use a window of 2 GiB
_GZIP_WINDOW_BITS = 31  # a 32 KiB window in a gzip wrapper
MAGIC_BYTES = 10


class Codec(NamedTuple):
    """A compression format. `magic` is a pattern; the two factories take the lazily imported `module`."""

    name: str
    suffixes: tuple[str, ...]
    magic: bytes
    module: str
    decompressor: Callable[[Any], Any]
    compressor: Callable[[Any], Any]


class _GzipDecompressor:
    """Wraps isal, which misreads a header split across chunks. zlib detects when the header is complete."""

    def __init__(self, igzip: Any) -> None:
        self._decompressor = igzip.IgzipDecompressor(flag=igzip.DECOMP_GZIP)
        self._header_reader: Any = zlib.decompressobj(_GZIP_WINDOW_BITS)
        self._header_parts: list[bytes] = []

    def decompress(self, data: bytes, max_length: int) -> bytes:
        if self._header_reader:
            self._header_parts.append(data)
            if not self._header_reader.decompress(data, 1) and not self._header_reader.eof:
                return b""
            data, self._header_reader = b"".join(self._header_parts), None
        decompressed: bytes = self._decompressor.decompress(data, max_length)
        return decompressed

    def __getattr__(self, name: str) -> Any:
        return getattr(self._decompressor, name)


CODECS = (
    Codec(
        "gzip",
        (".gz",),
        rb"\x1f\x8b",
        "isal.igzip_lib",
        _GzipDecompressor,
        # isal's output depends on the input's chunk boundaries; zlib's does not.
        lambda _: zlib.compressobj(wbits=_GZIP_WINDOW_BITS, level=4),
    ),
    Codec(
        "bzip2",
        (".bz2",),
        rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
        "bz2",
        lambda bz2: bz2.BZ2Decompressor(),
        lambda bz2: bz2.BZ2Compressor(),
    ),
    Codec(
        "xz",
        (".xz",),
        rb"\xfd7zXZ\x00",
        "lzma",
        lambda lzma: lzma.LZMADecompressor(lzma.FORMAT_XZ),
        lambda lzma: lzma.LZMACompressor(preset=3),
    ),
    Codec(
        "zstd",
        (".zst", ".zstd"),
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
        "compression.zstd",
        lambda zstd: zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}),
        lambda zstd: zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1}),
    ),
)


def find_codec_by_magic(head: bytes) -> Codec | None:
    """Return the codec whose magic number starts `head`, or None."""
    return next((codec for codec in CODECS if re.match(codec.magic, head)), None)


def find_codec_by_suffix(name: str) -> Codec | None:
    """Return the codec for the suffix of the file `name`, or None."""
    return next((codec for codec in CODECS if name.lower().endswith(codec.suffixes)), None)


def get_inner_suffix(name: str) -> str:
    """Return the lower-case suffix of `name` before any compression suffix: "csv" for answers.CSV.gz."""
    parts = name.lower().rpartition("/")[2].split(".")[1 : -1 if find_codec_by_suffix(name) else None]
    return parts[-1] if parts else ""


def create_compressor(codec: Codec) -> Any:
    """Return an incremental compressor for `codec`, with `compress` and `flush` methods."""
    return codec.compressor(importlib.import_module(codec.module))


def decompress_chunks(chunks: Iterator[bytes], codec: Codec, name: str, max_chunk_bytes: int) -> Iterator[bytes]:
    """Yield the content of all concatenated streams in `chunks`, at most `max_chunk_bytes` at a time.

    Empty chunks, which signal idle input, pass through. `name` is the input's name, for errors.
    """
    module = importlib.import_module(codec.module)
    decompressor = None
    for chunk in chunks:
        if not chunk:
            yield chunk
        while True:
            if decompressor is None:
                if not (chunk := chunk.lstrip(b"\0")):  # padding may follow a stream
                    break
                decompressor = codec.decompressor(module)
            try:
                data = decompressor.decompress(chunk, max_chunk_bytes)
            except Exception as error:  # each library has its own error class
                raise DataError(f"{name}: corrupt {codec.name} archive ({error}); download it again") from error
            if data:
                yield data
            chunk = b""
            if decompressor.eof:
                chunk, decompressor = decompressor.unused_data, None
            elif decompressor.needs_input and not data:
                break
    if decompressor is not None:
        raise DataError(f"{name}: the {codec.name} archive is truncated; download it again")
