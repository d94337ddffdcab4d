import pytest

from earlex.data import Segments
from earlex.errors import EarlexError
from earlex.formats.classes import read_classes, write_classes

CLEAN = "Class 1\na 1.000 2.000\nb 0.000 0.500\n\nClass 2\na 0.000 0.250\n\n"
ROWS = [("a", 0, 250_000, "1"), ("a", 1_000_000, 2_000_000, "0"), ("b", 0, 500_000, "0")]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "found.class").write_bytes(text.encode())
        return read_classes(tmp_path / "found.class")

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "Class 9 [p,a]\na 1 2\nb 0 .5\nClass 3:\na 0 0.25",
        "My words\n\nclass 0\na\t1\t2\n\nb  0  0,5 \n\n\nCLASS 1\na;0;0,25\n",
        "Class file of my words\n\n" + CLEAN,
    ],
)
def test_classes_are_numbered_in_the_order_of_the_file(read, text):
    assert list(read(text).rows()) == ROWS


def test_ids_may_look_like_headings(read):
    assert read("Class 1\nClassroom 0 1\nClass 2 0.5 1\n").ids == ("Classroom", "Class 2")


def test_an_empty_class_keeps_its_place(read):
    assert read("Class 1\n\nClass 2\na 0 1\n\n").label.tolist() == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 0 1\n", "line 1: a span comes before"),
        ("Class 1\na 2 1\n", "line 2: the end"),
        ("Class 1\na nan 1\n", "line 2: a time is not a number"),
        ("Class 1\na 1\n", "line 2: expected"),
        ("Class 1\nClassroom 1 x\n", "line 2: expected"),
        ("Class 1\na 0 1\n\nClass 1\n", "line 4: class 1 is also on line 1"),
        ("", "not a class file"),
    ],
)
def test_a_bad_file_is_refused(read, text, message):
    with pytest.raises(EarlexError, match=f"found.class.*{message}"):
        read(text)


def test_writing(read):
    assert write_classes(read(CLEAN)) == CLEAN


def test_written_ids_have_no_spaces_and_stay_distinct(read):
    spans = Segments.from_rows((id_, 0, 1000, "") for id_ in ["x 2", "x_2", "y 1"])
    assert read(write_classes(spans)).ids == ("x_2_", "x_2", "y_1")


def test_pauses_and_empty_spans_are_not_written():
    spans = Segments.from_rows([("a", 0, 1000, "w"), ("a", 1000, 1000, "w"), ("a", 0, 5, "SIL")])
    assert write_classes(spans) == "Class 1\na 0.000 0.001\n\n"
