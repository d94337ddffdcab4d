import pytest

from earlex.formats.text import text_of


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Il a déjà mangé l’œuf là où le garçon était assis.", "cp1252"),
        ("Вчера собака съела яйцо в лесу.", "cp1251"),
        ("ŋgɔ́ mwána ʔa", "utf-8"),
        ("ŋgɔ́ mwána ʔa", "utf-8-sig"),
        ("été", "utf-16"),
    ],
)
def test_a_sentence_is_read_in_its_encoding(words, encoding):
    text = f"0.5\t1.25\t{words}\n"
    assert text_of(text.encode(encoding), None) == text
