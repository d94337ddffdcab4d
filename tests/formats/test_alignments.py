import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlex.data import Segments
from earlex.errors import EarlexError
from earlex.formats.alignments import read_alignments, write_alignments
from earlex.formats.glosses import read_glosses

ROWS = [("a", 0, 500_000, "x"), ("a", 500_000, 1_250_000, "y"), ("b", 1_000_000, 2_000_000, "x")]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("alignments") / "gold.wrd"

    def save(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "a 0 0.5 x\na 0.5 1.25 y\nb 1 2 x\n",
        "a 0.5 1.25 y\nb 1 2 x\na 0 0.5 x",
        "\n a  0 0.5 x \r\n\r\na\t0.5 1.25e0 y\r\nb 1 2 x\r\n\r\n",
        "a\t0\t0.5\tx\na\t0.5\t1.25\ty\nb\t1\t2\tx\n",
        "a\t0\t0.5\tx\t0.9\na\t0.5\t1.25\ty\t0.8\nb\t1\t2\tx\t0.7\n",
        "a,0,0.5,x\na,0.5,1.25,y\nb,1,2,x\n",
        "a, 0, 0.5, x\na, 0.5, 1.25, y\nb, 1, 2, x\n",
        "a,0,0.5,x,\na,0.5,1.25,y,\n,,,,\nb,1,2,x,\n",
        '"a","0","0,5","x"\n"a","0,5","1,25","y"\n"b",1,2,"x"\n',
        '"a",0,0.5,"x"\n"a",0.5,1.25,"y"\n"b",1,2,"x"\n',
        "a;0;0,5;x\na;0,5;1,25;y\n;;;\nb;1;2;x\n",
        "a 0 0,5 x\na 0,5 1,25 y\nb 1 2 x\n",
        "Gold words, version 1.2\n\nID Start End Word\na 0 0.5 x\na 0.5 1.25 y\nb 1 2 x\n",
        "Recorded 12 2015\nid start end word\na 0 0.5 x\na 0.5 1.25 y\nb 1 2 x\n",
        "id;start;end;w\na;0;0.5;x\na;0.5;1.25;y\nid;start;end;w\nb;1;2;x\n",
        "# made 2015 10 03\na 0 0.5 x\n# a 0.4 0.5 z\na 0.5 1.25 y\nb 1 2 x\n",
    ],
)
def test_a_file_as_users_save_it_reads_like_a_clean_one(saved, text):
    assert list(read_alignments(saved(text)).rows()) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings(saved, encoding):
    assert read_alignments(saved("a 0 1 sωndω\na 1 2 yeékirá\n", encoding)).names == (
        "sωndω",
        "yeékirá",
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 0.5 1.5", ("a", "")),
        ("f_id,start,end\na,0.5,1.5", ("a", "")),
        ("a 0.5 1.5 23", ("a", "23")),
        ("7 0.5 1.5 23", ("7", "23")),
        ("a 0.5 1.5 New York", ("a", "New York")),
        ("a 0.5 1.5 one,two;three", ("a", "one,two;three")),
        ("a 0.5 1.5 #", ("a", "#")),
        ("#1 0.5 1.5 x", ("#1", "x")),
        ('a\t0.5\t1.5\t"a:', ("a", '"a:')),
        ("my  story 0.5 1.5 x", ("my  story", "x")),
        ("take 0 0.5 1.5", ("take 0", "")),
        ("take 2 0.5 1.5 23", ("take 2", "23")),
        ("take 1 2\t0.5\t1.5", ("take 1 2", "")),
        ("Ann, day 2 0.5 1.5 x", ("Ann, day 2", "x")),
    ],
)
def test_ids_and_labels(saved, text, expected):
    assert list(read_alignments(saved(text)).rows()) == [
        (expected[0], 500_000, 1_500_000, expected[1])
    ]


def test_whole_seconds_are_read_like_the_other_lines(saved):
    speech = read_alignments(saved("take 2 3 4\ntake 2 4.5 5.5\n"))
    assert next(speech.rows()) == ("take 2", 3_000_000, 4_000_000, "")


def test_a_label_may_be_missing_on_some_lines(saved):
    assert read_alignments(saved("a 0.0 0.5 x\na 0.5 0.7\n")).names == ("x", "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a 2.5 1.5 x", "before the start"),
        ("a 2.5 1.5 7", "before the start"),
        ("a -0.5 1.5 x", "negative"),
        ("a nan 1.5 x", "not a number"),
        ("a 0.5 inf x", "not a number"),
        ("a 0.5 1e30 x", "over 10,000,000"),
        ("a 0.5 oops x", "expected"),
        ("a O.5 1.5 7", "expected"),
        ("a 0.5", "expected"),
        ("a,0,5,1,5,x", "commas"),
        ("a,0,5,1,5", "commas"),
    ],
)
@pytest.mark.parametrize("before", [0, 2])
def test_a_bad_line_is_named(saved, line, cause, before):
    good = "a 0.1 0.2 x\n"
    with pytest.raises(EarlexError, match=f"gold.wrd, line {before + 1}: .*{cause}") as error:
        read_alignments(saved(good * before + line + "\n" + good))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("text", ["", "\n\n", "id start end\n"])
def test_a_file_without_spans_is_refused(saved, text):
    with pytest.raises(EarlexError, match="no `id start end"):
        read_alignments(saved(text))


def test_plain_spans_are_written_with_spaces():
    assert write_alignments(Segments.from_rows(ROWS[:2])) == "a 0.000 0.500 x\na 0.500 1.250 y\n"


TEXT = st.text('ab12 .,;"#', max_size=6).map(str.strip)
TIME = st.integers(0, 10**10)


@given(st.lists(st.tuples(TEXT.filter(bool), TIME, TIME, TEXT), min_size=1, max_size=5))
def test_what_is_written_reads_back(saved, spans):
    segments = Segments.from_rows((id_, at, at + length, name) for id_, at, length, name in spans)
    assert list(read_alignments(saved(write_alignments(segments))).rows()) == list(segments.rows())


@pytest.mark.parametrize(
    "text",
    [
        "word\tgloss\tdice\nabaa\tdeux\t0.4\nabaa\thommes\t0.5\n",
        "My glosses\r\nGloss;Word\r\ndeux;abaa\r\n;\r\n\r\nhommes; abaa\r\n",
    ],
)
def test_glosses(saved, text):
    assert read_glosses(saved(text)) == {"abaa": {"deux", "hommes"}}


def test_glosses_need_their_header(saved):
    with pytest.raises(EarlexError, match="`word` and `gloss`"):
        read_glosses(saved("abaa\tdeux\n"))
