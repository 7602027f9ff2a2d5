"""EPUB, DOCX, HTML and PDF."""

import gzip
import io
import random
import re
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

import emotools
from emotools.errors import DataError, EmotoolsError
from emotools.formats.pdf_layout import Line, build_paragraphs
from emotools.text.segmentation import split_paragraphs, split_sentences
from tests.cli_helpers import get_error_message, get_json_records, get_stdout, requires_data, write_file
from tests.document_helpers import BUILDERS, make_docx, make_pdf, make_zip, pack_epub, wrap_body
from tests.read_helpers import read_content, read_path
from training.paths import DATA

WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
SHORT_BOOK = ["Chapter 1", "It was a happy day.", "Chapter 2", "Then came the sorrow."]


def read_text(content, name, **options):
    [record] = read_content(content, name, **options)
    return record["text"]


def list_chapters(text):
    return list(dict.fromkeys(segment.chapter for segment in split_paragraphs(text)))


def make_story():
    rng = random.Random(0)
    words = "the wonderful creature had a miserable evening and we remembered nothing of it".split()
    paragraphs = []
    for chapter in range(1, 5):
        paragraphs.append(f"Chapter {chapter}")
        paragraphs += [" ".join(rng.choices(words, k=rng.randrange(5, 150))).capitalize() + "." for _ in range(25)]
    return paragraphs


def pack_docx(body, prolog=""):
    return make_zip(
        {"word/document.xml": f"{prolog}<w:document {WORD_NAMESPACES}><w:body>{body}</w:body></w:document>"}
    )


def make_run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def draw_pdf(*pages, rotation=0):
    """Each page is a list of (x, y, font size, text), or None for a scanned one."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer, pagesize=(800, 800))
    for page in pages:
        canvas.translate(400, 400)
        canvas.rotate(rotation)
        canvas.translate(-400, -400)
        if page is None:
            canvas.drawInlineImage(Image.new("L", (8, 8)), 0, 0)
        for x, y, size, text in page or ():
            canvas.setFont("Times-Roman", size)
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def compute_arc(text):
    sentences = [text[start:end] for start, end, _ in split_sentences(text, "en")]
    valence = np.asarray(emotools.vad(sentences)["valence"])
    valence = valence[~np.isnan(valence)]
    arc = np.convolve(valence, np.ones(100) / 100, "valid")
    return np.interp(np.linspace(0, 1, 1000), np.linspace(0, 1, len(arc)), arc)


@requires_data
@pytest.mark.parametrize("suffix", BUILDERS)
def test_frankenstein_has_the_chapters_and_arc_of_its_plain_text(suffix):
    expected = (DATA / "texts" / "frankenstein.txt").read_text("utf-8-sig")
    paragraphs = [" ".join(block.split()) for block in re.split(r"\n\s*\n", expected.strip())]
    text = read_text(BUILDERS[suffix](paragraphs), f"book.{suffix}")
    assert list_chapters(text) == list_chapters(expected)
    assert np.corrcoef(compute_arc(text), compute_arc(expected))[0, 1] > 0.98


def test_book_pipeline_draws_its_arc():
    write_file("book.epub", BUILDERS["epub"](make_story() * 2))
    get_stdout("emo-read book.epub | emo-split | emo-vad | emo-stats --window 100 | emo-plot -o arc.svg")
    assert Path("arc.svg").stat().st_size > 5000


@pytest.mark.parametrize("suffix", BUILDERS)
@pytest.mark.parametrize("name", ["book.{}", "download", "book.{}.gz"])
def test_format_is_known_by_suffix_or_content(suffix, name):
    content, name = BUILDERS[suffix](SHORT_BOOK), name.format(suffix)
    records = read_content(gzip.compress(content) if name.endswith(".gz") else content, name)
    assert records == [{"path": name, "text": "\n\n".join(SHORT_BOOK)}]


@pytest.mark.parametrize("suffix", BUILDERS)
def test_truncated_document_is_an_error(suffix):
    content = BUILDERS[suffix](make_story())
    with pytest.raises(DataError, match=f"cut.{suffix}: .*truncated"):
        read_content(content[: len(content) // 2], f"cut.{suffix}")


@pytest.mark.parametrize(
    ("suffix", "marker"), [("epub", b"part 1"), ("docx", b"word/document.xml"), ("pdf", b"stream")]
)
def test_corrupt_document_is_an_error(suffix, marker):
    content = bytearray(BUILDERS[suffix](make_story()))
    start = content.index(marker) + 200
    content[start : start + 20] = b"A" * 20
    with pytest.raises(DataError, match=f"bad.{suffix}: .*corrupt"):
        read_content(bytes(content), f"bad.{suffix}")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"<!doctype html><p>Sign in", "a.pdf", "not pdf"),
        (b"", "a.epub", "not epub"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "a.docx", "password"),
        (b"{\\rtf1 Hi}", "a.rtf", "not supported"),
        (make_zip({"mimetype": "application/vnd.oasis.opendocument.text"}), "a.odt", "not EPUB, DOCX"),
    ],
    ids=["pdf", "epub", "docx", "rtf", "odt"],
)
def test_unreadable_document_names_the_cause(content, name, cause):
    with pytest.raises(DataError, match=cause):
        read_content(content, name)


@pytest.mark.parametrize(("suffix", "member"), [("epub", "OEBPS/part 0.xhtml"), ("docx", "word/document.xml")])
def test_expanding_archive_is_refused_under_a_memory_cap(suffix, member):
    source = zipfile.ZipFile(io.BytesIO(BUILDERS[suffix](SHORT_BOOK)))
    with zipfile.ZipFile(f"big.{suffix}", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in source.namelist():
            archive.writestr(path, b"<p/>" * (10 << 20) if path == member else source.read(path))
    assert "above the limit of 16 MiB" in get_error_message(f"ulimit -v 1000000 -t 5; emo-read big.{suffix}")


def test_expanding_pdf_stream_is_refused():
    content = b"%%PDF-1.4\n1 0 obj\n<</Filter/FlateDecode>>\nstream\n%b\nendstream\n%%%%EOF\n"
    with pytest.raises(DataError, match="past the limit of 32 MiB"):
        read_content(content % zlib.compress(b" " * (40 << 20), 1), "big.pdf")


@pytest.mark.parametrize("suffix", ["html", "epub", "docx"])
def test_external_entity_is_not_read(suffix):
    prolog = f'<!DOCTYPE html [<!ENTITY x SYSTEM "{Path(write_file("other.txt", "PRIVATE")).absolute()}">]>'
    page = prolog + '<html><body><p>Public &x;</p><iframe src="other.txt"></iframe></body></html>'
    content = {
        "html": page,
        "epub": pack_epub([""], extra_members={"OEBPS/part 0.xhtml": page}),
        "docx": pack_docx(f"<w:p>{make_run('Public &x;')}</w:p>", prolog),
    }[suffix]
    text = read_text(content, f"a.{suffix}")
    assert text.startswith("Public") and "PRIVATE" not in text


@pytest.mark.parametrize(("suffix", "module"), [("html", "lxml.etree"), ("docx", "lxml.etree"), ("pdf", "pypdfium2")])
def test_missing_extra_gives_its_install_line(suffix, module, monkeypatch):
    content = BUILDERS[suffix](SHORT_BOOK)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(EmotoolsError, match=r"pip install 'emotools\[documents\]'"):
        read_content(content, f"a.{suffix}")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<p>One\n  <i>li</i>ne &amp; more<p>Two<br>lines<br> <br>Three", "One line & more\n\nTwo\nlines\n\nThree"),
        ("<style>p {}</style><script>if (a<b) x('<p>')</script><!-- no -->Text", "Text"),
        (
            '<header>Site</header><ul><li><a href="/">Home</a><li><a href="b">Blog</a></ul>Text<footer>©</footer>',
            "Text",
        ),
        ("<div>Cookies</div><main><p>Text</p></main><div>Related</div>", "Text"),
        ('<p>See <a href="a">this page</a>.</p>', "See this page."),
        ('<p>A ha<span class="pagenum">[Pg 7]</span>ppy day<a href="#note">[1]</a>.</p>', "A happy day."),
        ('<p hidden>No</p><p style="display: none">No</p>Yes', "Yes"),
        ('<div class="drop-cap">T</div><p>he day</p><p><img alt="W" src="w.png">e left</p>', "The day\n\nWe left"),
        ("<p>won&shy;der&shy;ful ﬁne mise-<br>rable</p>", "wonderful fine miserable"),
        ("<pre>One\ntwo\n\nThree</pre>", "One\ntwo\n\nThree"),
        ("<table><tr><td>Good</td><td>Bad</td></tr></table>", "Good\n\nBad"),
        ("<ruby>嬉<rt>うれ</rt></ruby>しい", "嬉しい"),
        ('<p><a href="b">An unclosed link<p>It hides no text.', "It hides no text."),
        ('<div id="menu">Home</div>Text<div class="footer">Legal</div>', "Text"),
        ("<font>" * 3000 + "Deep", "Deep"),
    ],
    ids=range(15),
)
def test_html_text(body, expected):
    assert read_text(wrap_body(body), "a.html") == expected


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        ("“Très déçu”", "cp1252", "iso-8859-1"),
        ("Очень хорошо", "koi8-r", "koi8-r"),
        ("Très déçu", "utf-8", "iso-8859-1"),
        ("Мне очень понравился этот фильм", "cp1251", ""),
        ("Très déçu", "utf-16", "utf-16"),
    ],
)
def test_html_encodings(text, encoding, declared):
    page = f'<html><meta http-equiv="Content-Type" content="text/html; charset={declared}"><p>{text}</html>'
    assert read_text(page.encode(encoding), "a.html") == text


@pytest.mark.parametrize(("suffix", "input_format"), [("epub", "srt"), ("html", "pdf"), ("pdf", "docx")])
def test_wrong_declared_format_is_an_error(suffix, input_format):
    with pytest.raises(DataError, match=f"the content is not {input_format}"):
        read_content(BUILDERS[suffix](SHORT_BOOK), "book", input_format=input_format)


def test_from_text_gives_raw_lines():
    assert get_json_records("emo-read --from text", "<html>\n<p>Hi</p>\n") == [
        {"text": "<html>"},
        {"text": "<p>Hi</p>"},
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<h1>Book</h1>By Ann<h2>The Storm</h2>A<h3>Rain</h3>B<h2>Calm</h2>C", [None, "The Storm", "Calm"]),
        ("<h2>Chapter 1</h2><h3>Rain</h3>A<h2>Chapter 2</h2><h2>Sun</h2>B", ["Chapter 1", "Chapter 2"]),
        ("<h2>Chapter 1</h2>A<h2>Chapter 2</h2>B<h2>Conclusion</h2>C", ["Chapter 1", "Chapter 2", "Conclusion"]),
        (f"<h2>CHAPTER I.<br>{'long ' * 30}</h2>A<h2>CHAPTER II.<br>Home</h2>B", ["CHAPTER I.", "CHAPTER II. Home"]),
        ('<h2><a href="#contents">1</a></h2>A<h2><a href="#contents">2</a></h2>B', ["1", "2"]),
    ],
    ids=range(5),
)
def test_headings_become_chapters(body, expected):
    assert list_chapters(read_text(wrap_body(body), "a.html")) == expected


def test_epub_without_headings_takes_chapters_from_its_nested_contents():
    def make_point(label, link, children=""):
        return f'<navPoint><navLabel><text>{label}</text></navLabel><content src="{link}"/>{children}</navPoint>'

    points, bodies = "", []
    for index, (first, second) in enumerate([("Rain", "Sun"), ("Snow", "Thaw")]):
        link = f"part%20{index}.xhtml"
        points += make_point(f"Season {index}", link, make_point(first, link) + make_point(second, f"{link}#b"))
        bodies.append(f'<p class="calibre3">{first}</p><p>Text.</p><p id="b">More text.</p>')
    assert list_chapters(read_text(pack_epub(bodies, points), "a.epub"))[1:] == ["Rain", "Sun", "Snow", "Thaw"]


def test_epub_footnotes_and_page_breaks_are_left_out():
    body = (
        '<p>Joy<a epub:type="noteref" href="#n">a</a> and<span epub:type="pagebreak">7</span> peace.</p>'
        '<aside epub:type="footnote" id="n"><p>A note.</p></aside>'
    )
    assert read_text(pack_epub([body]), "a.epub") == "Joy and peace."


def pack_encrypted_epub(path):
    listing = f'<encryption><CipherReference URI="{path}"/></encryption>'
    return pack_epub(["Text"], extra_members={"META-INF/encryption.xml": listing})


def test_epub_with_drm_is_an_error():
    with pytest.raises(DataError, match="locked with DRM"):
        read_content(pack_encrypted_epub("OEBPS/part%200.xhtml"), "a.epub")


def test_epub_with_obfuscated_fonts_is_read():
    assert read_text(pack_encrypted_epub("OEBPS/font.otf"), "a.epub") == "Text"


TEXT_BOX = f"<w:txbxContent><w:p>{make_run('Box')}</w:p></w:txbxContent>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"<w:p>{make_run('I ')}<w:del>{make_run('hate')}</w:del><w:ins>{make_run('love')}</w:ins></w:p>", "I love"),
        (f"<w:p><w:moveFrom>{make_run('A')}</w:moveFrom><w:moveTo>{make_run('B')}</w:moveTo></w:p>", "B"),
        (f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{make_run('A ')}</w:p><w:p>{make_run('b')}</w:p>", "A b"),
        (f"<w:tbl><w:tr>{f'<w:tc><w:p>{make_run("Cell")}</w:p></w:tc>' * 2}</w:tr></w:tbl>", "Cell\n\nCell"),
        (
            f"<w:p>{make_run('One ')}<w:r><mc:AlternateContent><mc:Choice>{TEXT_BOX}</mc:Choice><mc:Fallback>{TEXT_BOX}"
            f"</mc:Fallback></mc:AlternateContent></w:r>{make_run('line')}</w:p>",
            "Box\n\nOne line",
        ),
        (f'<w:p><w:pPr><w:framePr w:dropCap="drop"/></w:pPr>{make_run("T")}</w:p><w:p>{make_run("he")}</w:p>', "The"),
        (f"<w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>Hidden</w:t></w:r>{make_run('Shown')}</w:p>", "Shown"),
        (
            "<w:p><w:r><w:instrText>REF</w:instrText><w:t>A</w:t><w:tab/><w:t>b</w:t><w:br/><w:t>c</w:t></w:r></w:p>",
            "A b\nc",
        ),
    ],
    ids=["tracked", "moved", "merged", "table", "text box", "drop cap", "hidden", "field"],
)
def test_docx_text(body, expected):
    assert read_text(pack_docx(body), "a.docx") == expected


def test_docx_heading_styles_with_translated_ids():
    styles = f'<w:styles {WORD_NAMESPACES}><w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style></w:styles>'
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="Titre1"/></w:pPr>{make_run(title)}</w:p><w:p>{make_run("Texte.")}</w:p>'
        for title in ("Pluie", "Soleil")
    )
    buffer = io.BytesIO(pack_docx(body))
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("word/styles.xml", styles)
    assert list_chapters(read_text(buffer.getvalue(), "a.docx")) == ["Pluie", "Soleil"]


def test_whole_extracts_the_text_of_a_document():
    assert read_path(write_file("a.docx", make_docx(["Hello."])), whole=True) == [{"path": "a.docx", "text": "Hello."}]


@pytest.mark.parametrize(
    "layout", [{}, {"is_indented": True, "is_hyphenated": True}, {"column_count": 2, "is_indented": True}], ids=str
)
def test_pdf_paragraphs_survive_pages_columns_and_hyphenation(layout):
    story = make_story()
    paragraphs = read_text(make_pdf(story, **layout), "a.pdf").split("\n\n")
    assert " ".join(paragraphs) == " ".join(story)
    # Without indents, nothing shows that a paragraph ends with a full line at the foot of a page.
    assert len(set(story) - set(paragraphs)) <= (0 if layout else 2)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_pdf_keeps_the_hyphen_of_a_compound(rotation):
    lines = ["It was a well-known tale and a well-", "known song, and it was won-", "derful to hear it all again."]
    page = [(50, 700 - 12 * index, 10, line) for index, line in enumerate(lines)] + [(50, 650, 10, "Then it ended.")]
    expected = "It was a well-known tale and a well-known song, and it was wonderful to hear it all again."
    assert read_text(draw_pdf(page, rotation=rotation), "a.pdf") == f"{expected}\n\nThen it ended."


def test_pdf_footnote_follows_the_paragraph_that_it_interrupts():
    first = [(50, 700, 10, "We walked on through the night"), (50, 688, 10, "until we came at long last to")]
    content = draw_pdf([*first, (50, 60, 8, "A note.")], [(50, 700, 10, "the house.")])
    expected = "We walked on through the night until we came at long last to the house.\n\nA note."
    assert read_text(content, "a.pdf") == expected


def test_pdf_reference_to_a_chapter_is_no_heading():
    pages = [(50, 100, 10, "The rest of this long and sad story is told in")], [(50, 700, 10, "Chapter 3.")]
    assert list_chapters(read_text(draw_pdf(*pages), "a.pdf")) == [None]


def test_pdf_drop_cap():
    page = [(50, 688, 30, "T"), (70, 700, 10, "he night was long and"), (70, 688, 10, "the road was dark.")]
    assert read_text(draw_pdf(page), "a.pdf") == "The night was long and the road was dark."


def test_pdf_keeps_headings_of_one_page_chapters():
    pages = [[(50, 700, 10, f"Chapter {index}"), (50, 670, 10, f"It was {word}.")] for index, word in enumerate("abcd")]
    assert list_chapters(read_text(draw_pdf(*pages), "a.pdf")) == [f"Chapter {index}" for index in range(4)]


@pytest.mark.parametrize("pages", [[None], [None, None, [(50, 700, 10, "Scanned by the library")]]], ids=len)
def test_scanned_pdf_is_an_error(pages):
    with pytest.raises(DataError, match=r"scan\.pdf: .*no text.*OCR"):
        read_content(draw_pdf(*pages), "scan.pdf")


def test_pdf_with_a_password_is_an_error():
    with pytest.raises(DataError, match=r"a\.pdf: locked"):
        read_content(make_pdf(SHORT_BOOK, encrypt="password"), "a.pdf")


@pytest.mark.parametrize(
    "markup",
    [
        '<header class="pg-boilerplate" id="pg-header"><h2>The Project Gutenberg eBook</h2></header>',
        '<div class="navfooter"><table><tr><td>Chapter 9. Later</td></tr></table></div>',
        '<section epub:type="imprint"><h2>Imprint</h2><p>Made by volunteers.</p></section>',
    ],
    ids=range(3),
)
def test_publisher_boilerplate_is_left_out(markup):
    assert read_text(wrap_body(f"{markup}<p>A happy day.</p>"), "a.html") == "A happy day."


def test_illustration_caption_is_not_part_of_its_heading():
    body = "".join(f'<h2><span class="caption">A ball.</span><br/>Chapter {n}</h2><p>Joy.</p>' for n in (1, 2))
    assert list_chapters(read_text(wrap_body(body), "a.html")) == ["Chapter 1", "Chapter 2"]


def test_numbered_section_at_the_level_of_chapters_is_no_chapter():
    bodies = [f"<h1>{heading}</h1><p>Joy.</p>" for heading in ("Chapter 1", "1.1. Start", "Chapter 2")]
    assert list_chapters(read_text(pack_epub(bodies), "a.epub")) == ["Chapter 1", "Chapter 2"]


def test_pdf_line_that_is_divided_at_a_superscript_is_one_paragraph():
    body = [Line("the body of the page goes on and", 50, 400, 600 - 12 * row, 10) for row in range(5)]
    page = [Line("Ann Lee*", 50, 100, 700, 13), Line(", Bob Ray", 101, 160, 700, 13), *body]
    assert next(build_paragraphs([page])).text == "Ann Lee*\n, Bob Ray"


def test_pdf_footnote_below_a_column_follows_its_paragraph():
    left, right = ([Line("and so it goes", x, x + 200, 700 - 12 * row, 10) for row in range(20)] for x in (50, 300))
    paragraphs = build_paragraphs([[*left, Line("A note", 50, 90, 450, 7), *right]])
    assert [text for text, _ in paragraphs] == ["\n".join(["and so it goes"] * 40), "A note"]


def test_chapters_without_punctuation_outrank_parts():
    headings = ["Chapter 1 The Eve", "Chapter 2 The Star", "Chapter 1 Under Foot"]
    first, second, third = (f"<h2>{heading}</h2><p>Joy.</p>" for heading in headings)
    text = read_text(pack_epub([f"<h1>Part 1</h1>{first}{second}", f"<h1>Part 2</h1>{third}"]), "a.epub")
    assert list_chapters(text) == [None, *headings]


def test_title_page_headings_do_not_set_the_chapter_level():
    body = "<h2>Release 2</h2><h2>The Team</h2><p>2027</p><h3>Start</h3><p>Joy.</p><h3>End</h3><p>Grief.</p>"
    assert list_chapters(read_text(wrap_body(body), "a.html")) == [None, "Start", "End"]


def test_shell_prompt_is_no_chapter():
    body = "<h2>Start</h2><pre># make install</pre><p>Joy.</p><h2>End</h2><p>Grief.</p>"
    assert list_chapters(read_text(wrap_body(body), "a.html")) == ["Start", "End"]


def test_running_head_whose_section_title_changes_is_removed():
    pages = [
        [Line(f"CHAPTER 1. THE VOYAGE / {title}", 50, 400, 760, 10)]
        + [Line(f"{title.lower()} and so on {row}", 50, 400, 700 - 12 * row, 10) for row in range(20)]
        for title in ("ICE", "WIND", "LAND")
    ]
    assert not any("VOYAGE" in text for text, _ in build_paragraphs(pages))
