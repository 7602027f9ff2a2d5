import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotools.errors import DataError
from emotools.formats.delimited import is_delimited_table
from tests.cli_helpers import get_error_message, get_json_records, write_file
from tests.read_helpers import read_column, read_content

HEADER = ["id", "Text", "score"]
ROWS = [["007", 'She said "café", twice;\nthen left', "1,5"], ["8", "N/A", ""], ["9", "fine – really", "-2"]]
EXPECTED = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LAYOUTS = {
    "plain": [HEADER, *ROWS],
    "titled": [["Survey of 2027"], [], HEADER, *ROWS],
    "adjacent titles": [["Survey of 2027"], ["All teams"], HEADER, *ROWS],
    "padded title": [["Survey", "", ""], ["", "", ""], HEADER, *ROWS, ["", "", ""]],
    "preamble": [["Survey"], ["Exported by", "Ann"], ["Date", "2027-01-05"], [], HEADER, *ROWS],
    "concatenated": [HEADER, ROWS[0], [], HEADER, *ROWS[1:]],
}
STRAY_QUOTES = 'id\ttext\n7\t"Lovely\n8\tdull\n9\ta screen of 15"\n10\tok\n'


def format_table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("delimiter", "line_end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r\n"), ("|", "\n")])
def test_layout_encoding_and_dialect_do_not_change_records(layout, encoding, delimiter, line_end):
    content = format_table(LAYOUTS[layout], delimiter=delimiter, lineterminator=line_end)
    assert read_content(content.encode(encoding)) == EXPECTED


@given(st.lists(st.text('ab ,;|"\n', max_size=12), min_size=1, max_size=6), st.sampled_from(",\t;"))
def test_valid_table_round_trips(texts, delimiter):
    content = format_table([("id", "text"), *enumerate(texts)], delimiter=delimiter)
    assert read_column(content) == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;b,c\n1;2,3", "`delimiter`"),
        ('a,b\n1,"never closed\n2,x\n', "csv:2: a quoted cell"),
        ("Details,,Rating\nid,text,stars\n1,good,5\n2,bad,1\n", "title or the header"),
        ("1,good\n2,bad\n3,fine\n", "`header_row=0`"),
        ("Exported by,Ann,,\nid,team,text,score\n1,a,good,5\n2,b,bad,1\n", "title or the header"),
    ],
)
def test_ambiguous_or_invalid_table_is_refused(content, message):
    with pytest.raises(DataError, match=message):
        read_content(content)


@pytest.mark.parametrize("name", ["table.csv", "no_suffix"])
@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", 4),
        ("id,text\n1,good\n2,Warm, clean, quiet\n3,Cold, dark, loud\n4,ok\n", 3),
        ("id,text\n1,Warm, clean, quiet\n2,Cold, dark, loud\n3,Old, small, damp\n", 2),
        ("id,text\n1,a, b\n2,a, b, c\n3,a, b, c, d\n4,a, b, c, d, e\n", 2),
        ("user,text\nann,good\nbob,warm,clean,quiet\ncy,cold,dark,loud\n", 3),
        ("id,text\n1,good\n\n2,Warm, clean, quiet\n3,Cold, dark, loud\n", 4),
        ("Guest reviews\n\nid,text\n1,Warm, clean, quiet\n2,Cold, dark, loud\n", 4),
        ("id;text\n1;good\n2;a;b;c\n3;d;e;f\n", 3),
    ],
)
def test_unquoted_delimiters_are_an_error_at_their_line(content, line, name):
    with pytest.raises(DataError, match=f":{line}: too many cells"):
        read_content(content, name)


@pytest.mark.parametrize("body", ["good\nred,green\nblue,pink\nblack,white", "\nred,green\ngood\nbad"])
def test_one_column_header_is_not_a_title(body):
    with pytest.raises(DataError, match=":3: too many cells"):
        read_content("text\n" + body, delimiter=",")


def test_notes_beside_one_column_do_not_make_its_rows_titles():
    assert read_column("Text,\ngood,\nbad,check\nfine,check\nok,\n", "Text") == ["good", "bad", "fine", "ok"]


def test_one_column_with_prose_commas():
    assert read_column("text\nHello, you\nWell, fine\n") == ["Hello, you", "Well, fine"]


@pytest.mark.parametrize("title", ["Survey, March 2027\n\n", "# made by Ann, 2027\n"])
def test_title_with_comma_is_skipped(title):
    assert read_column(title + "id,text\n1,good\n2,bad\n") == ["good", "bad"]


@pytest.mark.parametrize("header", ["text,2026,2027", "text,1,2"])
def test_numbers_may_name_columns(header):
    assert read_column(header + "\ngood,4,5\nbad,1,1\n") == ["good", "bad"]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (STRAY_QUOTES, 2),
        (STRAY_QUOTES.replace("\t", ","), 2),
        ("id\ttext\n" + "1\tok\n" * 300 + STRAY_QUOTES.partition("\n")[2], 302),
        ('user\ttext\tstars\nann\t"Lovely\t5\nbob\t15"\t1\n', 2),
    ],
)
def test_stray_quotes_do_not_merge_rows(content, line):
    with pytest.raises(DataError, match=f":{line}: the quote"):
        read_content(content)


@pytest.mark.parametrize(("option", "count"), [("--no-quotes", 4), ("--quotes", 2)])
def test_quote_options_resolve_stray_quotes(option, count):
    assert len(get_json_records(f"emo-read {option}", STRAY_QUOTES)) == count


@pytest.mark.parametrize("row_count", [3, 300])
@pytest.mark.parametrize("text", ['"Great" hotel', '"Never closed'])
@pytest.mark.parametrize("prefix", ["1\t", ""])
def test_unquoted_table_keeps_quotes_at_any_row(row_count, text, prefix):
    texts = ["ok"] * row_count + [text, "fine", text, "end"]
    content = "id\t" * bool(prefix) + "text\n" + "".join(f"{prefix}{text}\n" for text in texts)
    assert read_column(content) == texts


@pytest.mark.parametrize("delimiter", ",\t;")
def test_spaces_below_an_unpadded_header_belong_to_the_cells(delimiter):
    texts = [" a ", ' "b"', " c, d"] * 3
    assert read_column(format_table([("id", "text"), *enumerate(texts)], delimiter=delimiter)) == texts


def test_spaces_before_all_but_quoted_cells():
    assert read_column('id, day, text\n1, Mon,"Warm, clean"\n2, Tue, bad\n') == ["Warm, clean", "bad"]


def test_truncated_quoted_tsv_is_refused():
    with pytest.raises(DataError, match=":302: a quoted cell"):
        read_content("id\ttext\n" + "1\tok\n" * 300 + '2\t"first line\nsecond li')


@pytest.mark.parametrize("name", ["table.csv", "no_suffix"])
@pytest.mark.parametrize("title", ["", "Guest reviews\n\n"])
@pytest.mark.parametrize("separator", [", ", " , ", " ,", " ; ", " | "])
def test_spaces_around_separators(separator, title, name):
    rows = [["id", "text", "stars"], ["1", '"Warm, ""clean"" , quiet"', "5"], ["2", "bad", "1"]]
    assert read_content(title + "\n".join(map(separator.join, rows)), name) == [
        {"id": "1", "text": 'Warm, "clean" , quiet', "stars": "5"},
        {"id": "2", "text": "bad", "stars": "1"},
    ]


@pytest.mark.parametrize(
    "content",
    [
        "id,text\n1,I love it",
        "author,text\nann,I love it\nbob,Bad, very bad",
        "Staff survey\n\nid;team;answer\n1;Sales;Good, mostly\n2;Support;Bad",
        'id\ttext\n1\t"Best\n2\tbad',
        "id, text\n1, good\n2, bad",
        'Timestamp,How was your stay?\n2027-01-05 10:00,"Good,\nthanks"\n2027-01-06 11:00,Bad',
    ],
)
def test_table_is_recognized(content):
    assert is_delimited_table(content.splitlines())


@pytest.mark.parametrize(
    "content",
    [
        "",
        "id,text",
        "Hello, you\nWell, fine",
        "News | storm hits the coast\nSport | we won\nTV | 5",
        "so tired;)\nlove it;)",
        "I came; I saw\nGo; now",
        "It cost 1,000\nIt cost 2,000\nIt cost 3,000",
    ],
)
def test_prose_is_not_a_table(content):
    assert not is_delimited_table(content.splitlines())


def test_rejected_rows_are_skipped():
    content = "id,text\n1,good\n2,Warm, clean, quiet\n3,Cold, dark, loud\n4,ok\n"
    assert [record["id"] for record in get_json_records("emo-read --rejects bad.txt", content)] == ["1", "4"]


def test_command_names_file_and_line():
    assert "wide.csv:4" in get_error_message("emo-read " + write_file("wide.csv", "a,b\n1,2\n3,4\n5,6,7\n8,9\n"))


def test_table_pipes_into_scoring_and_evaluation():
    write_file("rated.csv", "Text;Gold.Valence\ngood;2,5\nawful;-3\nnice;1,5\n")
    row = get_json_records("emo-read rated.csv | emo-vad --lexicon wkb | emo-eval")[0]
    assert row["n"] == 3 and row["r"] > 0.9
