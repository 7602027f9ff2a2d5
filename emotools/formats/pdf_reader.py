"""Read the lines of a PDF, with their positions, through PDFium."""

import ctypes
import math
import mmap
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import closing
from statistics import mode
from typing import IO, Any

import numpy as np

from emotools.errors import DataError, import_extra
from emotools.formats.options import ReadOptions
from emotools.formats.paragraphs import Paragraph
from emotools.formats.pdf_layout import Line, build_paragraphs
from emotools.records.blocks import MEBIBYTE

MAX_STREAM_BYTES = 32 * MEBIBYTE
_MIN_FONT_SIZE = 3
_MAX_UNMAPPED_SHARE = 0.2
# PDFium replaces a hyphen and the line break after it by U+FFFE, or by U+0002 in its list of characters.
_LINE = re.compile(r"[^\s\ufffe\x02][^\r\n\ufffe\x02]*+[\ufffe\x02]?")
_UNMAPPED = re.compile(r"[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_STREAM_START = re.compile(rb">>\s*stream\r?\n")
_DEFLATE_FILTER = re.compile(rb"/Filter\s*\[?\s*(/ASCII85Decode\s*)?/FlateDecode")
_UNREAD_STREAM = re.compile(rb"/(?:Subtype\s*/Image|Type\s*/EmbeddedFile)\b")


def _decode_ascii85(data: bytes) -> bytes:
    """base64.a85decode is a Python loop, which takes as long as all of PDFium's work. Padding follows the result."""
    digits = data.partition(b"~>")[0].translate(None, b" \t\r\n").removeprefix(b"<~").replace(b"z", b"!!!!!")
    groups = np.frombuffer(digits + b"u" * (-len(digits) % 5), np.uint8).reshape(-1, 5) - ord("!")
    return bytes((groups @ 85 ** np.arange(4, -1, -1, dtype=np.uint32)).astype(">u4").data)


def _check_streams(data: mmap.mmap, name: str) -> None:
    """Raise DataError for a stream that is corrupt or too large. PDFium skips the first and aborts on the second."""
    position = 0
    while match := _STREAM_START.search(data, position):
        dictionary = data[max(position, data.rfind(b" obj", position, match.start())) : match.start()]
        if (position := data.find(b"endstream", match.end())) < 0:
            raise DataError(f"{name}: the PDF is truncated or corrupt: a stream has no end; get a new copy")
        if not (filters := _DEFLATE_FILTER.search(dictionary)) or _UNREAD_STREAM.search(dictionary):
            continue
        stream = data[match.end() : position].rstrip(b"\r\n")
        try:
            stream = _decode_ascii85(stream) if filters[1] else stream
            byte_count = len(zlib.decompressobj().decompress(stream, MAX_STREAM_BYTES + 1))
        except zlib.error as error:
            raise DataError(f"{name}: the PDF is corrupt after byte {match.end():,}; get a new copy") from error
        if byte_count > MAX_STREAM_BYTES:
            raise DataError(f"{name}: a stream expands past the limit of {MAX_STREAM_BYTES // MEBIBYTE} MiB")


def _load_upright_text(page: Any, raw: Any) -> tuple[Any, int]:
    """Return the text page of `page`, turned so that PDFium finds its lines, and the number of quarter turns."""
    text_page = page.get_textpage()
    count = text_page.count_chars()
    angles = [raw.FPDFText_GetCharAngle(text_page.raw, count * step // 8) for step in range(1, 8 * bool(count), 3)]
    quarter_turns = mode(round(angle / (math.pi / 2)) % 4 for angle in angles or [0])
    if page.get_rotation() != (rotation := -90 * quarter_turns % 360):
        page.set_rotation(rotation)
        text_page = page.get_textpage()
    return text_page, quarter_turns


def _read_lines(page: Any, raw: Any) -> list[Line]:
    """Return the lines of a page in the order of its content, which is nearly always the reading order."""
    text_page, quarter_turns = _load_upright_text(page, raw)
    text, handle, count = text_page.get_text_range(), text_page.raw, text_page.count_chars()
    is_aligned = len(text) == count
    if not is_aligned:  # positions are looked up by character index
        text = "".join(chr(min(raw.FPDFText_GetUnicode(handle, index), 0x10FFFF)) for index in range(count))
    box, matrix, x, y = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    cosine, sine = ((1, 0), (0, 1), (-1, 0), (0, -1))[quarter_turns]

    get_origin, get_size = raw.FPDFText_GetCharOrigin, raw.FPDFText_GetFontSize
    x_pointer, y_pointer = ctypes.byref(x), ctypes.byref(y)
    scaled_sizes: dict[float, float] = {}

    def measure_font_size(index: int, nominal_size: float) -> float:
        raw.FPDFText_GetMatrix(handle, index, matrix)
        if (
            size := abs(nominal_size) * math.hypot(matrix.c, matrix.d)
        ) < _MIN_FONT_SIZE:  # Type 3 fonts scale themselves
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            return max(abs(float(cosine * (box.top - box.bottom) + sine * (box.right - box.left))), 1)
        if nominal_size >= _MIN_FONT_SIZE:  # otherwise each line's matrix gives its size
            scaled_sizes[nominal_size] = size
        return size

    lines = []
    for match in _LINE.finditer(text):
        start, content = match.start(), match[0].rstrip()
        middle = start + len(content) // 2  # the ends may be a drop cap and a footnote mark
        while text[middle].isspace():
            middle += 1
        size = scaled_sizes.get(nominal_size := get_size(handle, middle)) or measure_font_size(middle, nominal_size)
        get_origin(handle, start, x_pointer, y_pointer)
        first_x, first_y = x.value, y.value
        get_origin(handle, start + len(content) - 1, x_pointer, y_pointer)
        left, right = cosine * first_x - sine * first_y, cosine * x.value - sine * y.value
        if quarter_turns or y.value != first_y:
            get_origin(handle, middle, x_pointer, y_pointer)
        baseline = sine * x.value + cosine * y.value
        if left > right:
            left, right = right, left
        if content[-1] in "\ufffe\x02":
            content = content[:-1] + "-"
        if not is_aligned:
            content = content.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        lines.append(Line(content, left, right + size / 2, baseline, size))
    return lines


def _read_pages(file: IO[bytes], name: str, options: ReadOptions) -> tuple[list[list[Line]], list[int]]:
    """Return the lines of each page, and the numbers of the pages that have an image but no text."""
    pdfium = import_extra("pypdfium2", "documents")
    pages, image_pages, length = [], [], 0
    file.seek(max(0, file.seek(0, 2) - 4096))
    if b"%%EOF" not in file.read():  # PDFium would silently return the pages that it can recover
        raise DataError(f"{name}: the PDF is truncated: it does not end with %%EOF; get a new copy")
    try:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if data.rfind(b"/Encrypt") < 0:
                _check_streams(data, name)
        with closing(pdfium.PdfDocument(file)) as document:
            for index in range(len(document)):
                with closing(document[index]) as page:
                    pages.append(lines := _read_lines(page, pdfium.raw))
                    if not lines and next(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]), None):
                        image_pages.append(index + 1)
                if (length := length + sum(len(line.text) for line in lines)) > options.max_line_bytes:
                    raise DataError(f"{name}: too long for one record; raise the limit with `max_line_mib`")
    except pdfium.PdfiumError as error:
        if error.err_code in {pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY}:
            raise DataError(f"{name}: locked with a password or DRM; save a copy without it") from error
        raise DataError(f"{name}: the PDF is truncated or corrupt ({error}); get a new copy") from error
    return pages, image_pages


def read_pdf(file: IO[bytes], name: str, options: ReadOptions) -> Iterator[Paragraph]:
    """Yield the paragraphs of the seekable `file`, without page numbers and running heads. `name` is for errors."""
    pages, image_pages = _read_pages(file, name, options)
    paragraphs = list(build_paragraphs(pages))
    text = "".join(paragraph.text for paragraph in paragraphs)
    ocr_hint = "add a text layer with an OCR program, such as ocrmypdf"
    if not text:
        raise DataError(f"{name}: the PDF has no text, as in a scan; {ocr_hint}")
    unmapped_count = (
        0 if text.replace("\n", "").isprintable() and "\ufffd" not in text else len(_UNMAPPED.findall(text))
    )
    if unmapped_count > _MAX_UNMAPPED_SHARE * len(text):
        raise DataError(f"{name}: the fonts of the PDF do not map to Unicode, so it has no readable text; {ocr_hint}")
    if image_pages:
        numbers = ", ".join(map(str, image_pages[:10])) + ", ..." * (len(image_pages) > 10)
        message = f"{name}: {len(image_pages)} of {len(pages)} pages are images with no text ({numbers})"
        if 2 * len(image_pages) > len(pages):
            raise DataError(f"{message}; {ocr_hint}")
        options.warn(message)
    for content, level in paragraphs:
        if content := _UNMAPPED.sub("", content).strip() if unmapped_count else content:
            yield Paragraph(unicodedata.normalize("NFC", content), level)
