"""Compressed input: complete, truncated and corrupt."""

import gzip
import zlib
from pathlib import Path

import pytest

from emotools.streams.compression import CODECS, create_compressor, decompress_chunks, find_codec_by_suffix
from tests.cli_helpers import (
    VAD_COMMAND,
    get_error_message,
    get_json_records,
    get_stdout,
    make_sample_input,
    run_shell,
    write_file,
)

INPUT_LINES = make_sample_input()
each_codec = pytest.mark.parametrize("codec", CODECS, ids=lambda codec: codec.name)


def compress_bytes(codec, data):
    compressor = create_compressor(codec)
    return compressor.compress(data) + compressor.flush()


@each_codec
def test_concatenated_archives_are_read(codec):
    assert get_stdout(VAD_COMMAND, compress_bytes(codec, INPUT_LINES) * 2) == get_stdout(VAD_COMMAND, INPUT_LINES * 2)


@each_codec
def test_truncated_archive_is_an_error(codec):
    assert "truncated" in get_error_message(VAD_COMMAND, (compress_bytes(codec, INPUT_LINES) * 2)[:-5])


@each_codec
def test_corrupt_second_archive_is_an_error(codec):
    archive = compress_bytes(codec, INPUT_LINES)
    assert "corrupt" in get_error_message(VAD_COMMAND, archive + b"\1" * 12 + archive[12:])


@each_codec
def test_empty_file_with_archive_suffix_is_an_error(codec):
    path = write_file("empty.jsonl" + codec.suffixes[0], b"")
    assert "truncated" in get_error_message(f"{VAD_COMMAND} {path}")


def test_zstd_long_window_is_read():
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3])  # no size, a window of 2 GiB
    line = b'{"text":"good"}\n'
    assert (
        get_json_records(VAD_COMMAND, frame + (len(line) << 3 | 1).to_bytes(3, "little") + line)[0]["vad"]["valence"]
        > 2
    )


def test_truncated_input_propagates_failure():
    write_file("truncated.zst", compress_bytes(find_codec_by_suffix(".zst"), INPUT_LINES * 50)[:-20])
    write_file("daily.jsonl", "old")
    assert (
        run_shell(
            f"{VAD_COMMAND} truncated.zst | emo-map-be | emo-stats -o daily.jsonl; exit ${{PIPESTATUS[2]}}"
        ).returncode
        == 1
    )
    assert Path("daily.jsonl").read_text() == "old"


def test_gzip_header_with_all_optional_fields_may_be_split_anywhere():
    header = b"\x1f\x8b\x08\x1e\0\0\0\0\0\3" + b"\4\0ab\0\0" + b"name\0" + b"comment\0"
    member = header + (zlib.crc32(header) & 0xFFFF).to_bytes(2, "little") + gzip.compress(b"good\n")[10:]
    for split_offset in range(1, 2 * len(member)):
        chunks = iter([(member * 2)[:split_offset], (member * 2)[split_offset:]])
        assert b"".join(decompress_chunks(chunks, find_codec_by_suffix(".gz"), "test", 100)) == b"good\ngood\n"
