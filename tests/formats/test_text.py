"""Windows-1252 and Windows-1251 are never taken for each other."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlex.errors import EarlexError
from earlex.formats.text import text_of

WORDS = {
    "cp1252": "mangé là où l’œuf déjà garçon Ikóó niño não für Straße".split(),
    "cp1251": "он съел яйцо вчера собака дом лесу її".split(),
}


@given(st.sampled_from(sorted(WORDS)), st.sampled_from(["", "id,audio,translation\n"]), st.data())
def test_a_few_words_are_read_rightly(encoding, header, data):
    words = data.draw(st.lists(st.sampled_from(WORDS[encoding]), min_size=1, max_size=5))
    text = f"{header}0.5\t1.25\t{' '.join(words)}\n"
    assert text_of(text.encode(encoding), None) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Il va à Paris", "cp1252"),
        ("he said “no”", "cp1252"),
        ("он съел яйцо в лесу, и cобака тоже ела", "cp1251"),  # with a Latin c
        ("été", "utf-16"),
    ],
)
def test_little_evidence_is_enough(text, encoding):
    assert text_of(text.encode(encoding), None) == text


def test_no_evidence_is_an_error():
    with pytest.raises(EarlexError, match="Windows-1252 or Windows-1251; save it as UTF-8"):
        text_of("0.5\t1.25\tв\n".encode("cp1251"), None)
