"""Build documents from paragraphs, as other programs write them. The benchmarks use these too."""

import html
import io
import re
import zipfile

CONTAINER = (
    '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
    '<rootfile full-path="OEBPS/content.opf"/></rootfiles></container>'
)


def is_heading(paragraph):
    return re.fullmatch(r"(?:Letter|Chapter) \d+", paragraph) is not None


def make_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def wrap_body(body):
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<html xmlns="http://www.w3.org/1999/xhtml" '
        f'xmlns:epub="http://www.idpf.org/2007/ops"><head><title/><script src="a.js"/></head><body>{body}</body></html>'
    )


def format_elements(paragraphs):
    return "".join(
        f"<{(tag := 'h2' if is_heading(text) else 'p')}>{html.escape(text)}</{tag}>\n" for text in paragraphs
    )


def make_html(paragraphs):
    return wrap_body(f'<nav><a href="/">Home</a></nav>{format_elements(paragraphs)}').encode()


def pack_epub(bodies, navigation_points="", extra_members=None):
    """`bodies` become "part 0.xhtml" and so on, stored in reverse order."""
    indices = range(len(bodies))
    items = "".join(f'<item id="p{i}" href="part%20{i}.xhtml" media-type="application/xhtml+xml"/>' for i in indices)
    spine = "".join(f'<itemref idref="p{index}"/>' for index in indices)
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": CONTAINER,
        "OEBPS/content.opf": f'<package xmlns="http://www.idpf.org/2007/opf"><manifest>{items}<item id="ncx" '
        f'href="toc.ncx" media-type="application/x-dtbncx+xml"/></manifest><spine>{spine}</spine></package>',
        "OEBPS/toc.ncx": f'<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/"><navMap>{navigation_points}</navMap></ncx>',
    }
    members |= {f"OEBPS/part {index}.xhtml": wrap_body(bodies[index]) for index in reversed(indices)}
    return make_zip(members | (extra_members or {}))


def make_epub(paragraphs):
    return pack_epub([format_elements(paragraphs[start : start + 40]) for start in range(0, len(paragraphs), 40)])


def make_docx(paragraphs):
    import docx

    document, buffer = docx.Document(), io.BytesIO()
    document.sections[0].header.paragraphs[0].text = "A running head"
    end = document.add_paragraph()  # appending searches the whole body
    for text in paragraphs:
        end.insert_paragraph_before(text, "Heading 1" if is_heading(text) else None)
    document.save(buffer)
    return buffer.getvalue()


def make_pdf(paragraphs, *, column_count=1, is_indented=False, is_hyphenated=False, **document_options):
    """Typeset with a running head that changes with the chapter, and page numbers."""
    from reportlab.pdfbase.pdfmetrics import stringWidth
    from reportlab.pdfgen.canvas import Canvas

    buffer = io.BytesIO()
    canvas = Canvas(buffer, pagesize=(500, 700), **document_options)
    width, column, y, chapter = 420 / column_count - 20, -1, 0, "Front matter"

    def draw_line(text, indent=0, size=10):
        nonlocal column, y
        if y < 60:
            column, y = column + 1, 630
            if column % column_count == 0:
                if column:
                    canvas.showPage()
                canvas.setFont("Times-Italic", 10)
                if column:
                    canvas.drawString(50, 665, chapter if canvas.getPageNumber() % 2 else "The Title of the Book")
                canvas.drawString(245, 30, str(canvas.getPageNumber()))
        canvas.setFont("Times-Roman", size)
        canvas.drawString(50 + column % column_count * (width + 20) + indent, y, text)
        y -= 1.2 * size

    for paragraph in paragraphs:
        if is_heading(paragraph):
            chapter, y = paragraph, y - 12
            draw_line(paragraph, size=16)
            continue
        words, indent = [], 15 * is_indented
        remaining = width - indent
        for word in paragraph.split():
            if (word_width := stringWidth(f" {word}", "Times-Roman", 10)) > remaining and words:
                if is_hyphenated and len(word) > 6 and word.isalpha():
                    words, word = [*words, f"{word[:3]}-"], word[3:]
                draw_line(" ".join(words), indent)
                words, indent, remaining = [], 0, width
            words.append(word)
            remaining -= word_width
        draw_line(" ".join(words), indent)
        y -= 6 * (not is_indented)
    canvas.save()
    return buffer.getvalue()


BUILDERS = {"html": make_html, "epub": make_epub, "docx": make_docx, "pdf": make_pdf}
