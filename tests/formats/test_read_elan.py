import pytest
from field_files import eaf, read, rows, tier, wav, write

from earlex.errors import EarlexError

SAID, MEANT = ["ŋa té", "mbwá o"], ["He ate.", "The dog!"]
TIMED = [[1000, 2000, SAID[0]], [3000, 4500, SAID[1]]]
REFS = [[1000, 2000, "x.001"], [3000, 4500, "x.002"]]
FRENCH = ["Il est dans la maison avec les enfants", "Elle est sur le toit et je pars"]


def plain(speaker="", meant=MEANT):
    return [(1.0, 2.0, speaker, SAID[0], meant[0]), (3.0, 4.5, speaker, SAID[1], meant[1])]


def timed(texts, shift=0):
    return [[a + shift, b + shift, text] for (a, b, _), text in zip(TIMED, texts, strict=True)]


@pytest.mark.parametrize(
    ("said", "meant", "speaker"),
    [
        ("tx", "ft", ""),
        ("po@A", "ft@A", "A"),
        ("orth@X", "ft-eng@X", "X"),
        ("Phrase", "Phrase Free Translation", ""),
        ("Transcription", "Translation", ""),
        ("P-Spch", "P-Trans", "P"),
        ("trans@X", "ft@X", "X"),
        ("tx@X", "trans@X", "X"),
        ("Mboshi", "trans", ""),
        ("Mboshi", "Français", ""),
        ("default", "Übersetzung", ""),
        ("MB_transcription", "MB_traduction", "MB"),
        ("word", "gloss", ""),
        ("Swahili", "English", ""),
        ("source language", "English translation", ""),
        ("segments", "free", ""),
    ],
)
@pytest.mark.parametrize("layout", ["child", "under ref", "beside under ref", "independent"])
def test_tiers_are_guessed_from_name_and_structure(tmp_path, said, meant, speaker, layout):
    notes = tier("nt", ["a note", "and one more"], said)
    if layout == "child":
        tiers = [tier(said, TIMED), notes, tier(meant, MEANT, said)]
    elif layout == "independent":
        tiers = [tier(meant, timed(MEANT, 40)), tier(said, TIMED), notes]
    else:
        parent = said if layout == "under ref" else "ref"
        tiers = [tier("ref", REFS), tier(said, SAID, "ref"), notes, tier(meant, MEANT, parent)]
    corpus = read(eaf(tmp_path / "x.eaf", *tiers))
    assert rows(corpus) == plain(speaker)
    assert f'Transcription: tier {said} in x.eaf, such as "ŋa té"' in corpus.notes
    assert f'Translation: tier {meant} in x.eaf, such as "He ate."' in corpus.notes


def test_an_unnamed_tier_in_a_widely_spoken_language_is_the_translation(tmp_path):
    for tiers in (
        [tier("one", TIMED), tier("two", FRENCH, "one")],
        [tier("two", timed(FRENCH)), tier("one", TIMED)],
    ):
        assert rows(read(eaf(tmp_path / "x.eaf", *tiers))) == plain(meant=FRENCH)


def test_a_language_code_after_a_name_marks_the_translation(tmp_path):
    path = eaf(tmp_path / "x.eaf", tier("Ana", TIMED), tier("Ana eng", MEANT, "Ana"))
    assert rows(read(path)) == plain()


def test_an_aligners_pauses_are_no_utterances(tmp_path):
    tiers = tier("tx", [*TIMED, [2000, 3000, "<p:>"]]), tier("ft", [*MEANT, "<p:>"], "tx")
    assert rows(read(eaf(tmp_path / "x.eaf", *tiers))) == plain()


def test_the_layout_that_flex_gives(tmp_path):
    who = {"PARTICIPANT": "Ana"}
    path = eaf(
        tmp_path / "x.eaf",
        tier("interlinear-text-title-en", [[0, 9000, "A story"]]),
        tier("A_paragraph", [[0, 9000, ""]], "interlinear-text-title-en", **who),
        tier("A_phrase-segnum-en", timed(["1", "2"]), "A_paragraph", **who),
        tier("A_word-txt-qaa", [("ŋa", "té"), ("mbwá", "o")], "A_phrase-segnum-en", **who),
        tier("A_word-gls-en", ["he", "eat", "dog", "VOC"], "A_word-txt-qaa", **who),
        tier("A_morph-txt-qaa", ["ŋa", "té", "mbwá", "o"], "A_word-txt-qaa", **who),
        tier("A_phrase-lit-en", ["he eat", "dog o"], "A_phrase-segnum-en", **who),
        tier("A_phrase-gls-en", MEANT, "A_phrase-segnum-en", **who),
    )
    assert rows(read(path)) == plain("Ana")


def test_word_glosses_and_our_own_guesses_are_no_text(tmp_path):
    path = eaf(
        tmp_path / "x.eaf",
        tier("ref", REFS),
        tier("earlex-words", [[1000, 1500, "w1"], [1500, 2000, "w2"]], "ref"),
        tier("earlex-gloss", ["dog", "cat"], "earlex-words"),
    )
    assert rows(read(path)) == [(1.0, 2.0, "", "", ""), (3.0, 4.5, "", "", "")]
    words = tier("wd", [("ŋa", "té"), ("mbwá", "o")], "tx")
    path = eaf(path, tier("tx", TIMED), words, tier("gloss", ["he", "eat", "dog", "o"], "wd"))
    assert rows(read(path)) == plain(meant=["", ""])


def test_a_translation_of_several_timed_pieces_keeps_them_together(tmp_path):
    pieces = [[1000, 1400, "ŋa"], [1400, 2000, "té"], TIMED[1]]
    tiers = tier("ref", REFS), tier("tx", pieces, "ref"), tier("ft", MEANT, "ref")
    assert rows(read(eaf(tmp_path / "x.eaf", *tiers))) == plain()


@pytest.mark.parametrize("parent", [None, "ft"])
def test_translated_stretches_that_are_not_yet_transcribed_are_kept(tmp_path, parent):
    tiers = tier("ft", timed(MEANT)), tier("tx", TIMED[:1], parent)
    assert rows(read(eaf(tmp_path / "x.eaf", *tiers))) == [plain()[0], (3.0, 4.5, "", "", MEANT[1])]


def test_segments_with_only_a_translation(tmp_path):
    tiers = tier("Transcription", timed(["", ""])), tier("ft", MEANT, "Transcription")
    expected = [(1.0, 2.0, "", "", MEANT[0]), (3.0, 4.5, "", "", MEANT[1])]
    assert rows(read(eaf(tmp_path / "x.eaf", *tiers))) == expected
    assert rows(read(eaf(tmp_path / "x.eaf", tier("translation", timed(MEANT))))) == expected


@pytest.mark.parametrize("independent", [False, True])
def test_overlapping_speakers_are_both_kept(tmp_path, independent):
    tiers = []
    for who, shift, meant in ("A", 0, MEANT), ("B", 50, ["Yes.", "No."]):
        tiers.append(tier(f"tx@{who}", timed(SAID, shift)))
        below = (timed(meant, shift), None) if independent else (meant, f"tx@{who}")
        tiers.append(tier(f"ft@{who}", *below))
    found = [(row[0], row[2], row[4]) for row in rows(read(eaf(tmp_path / "x.eaf", *tiers)))]
    assert found == [
        (1, "A", "He ate."),
        (1.05, "B", "Yes."),
        (3, "A", "The dog!"),
        (3.05, "B", "No."),
    ]


def test_a_translator_is_no_speaker(tmp_path):
    for content, parent in (MEANT, "tx"), (timed(MEANT), None):
        tiers = tier("tx", TIMED, PARTICIPANT="Ana"), tier("ft", content, parent, PARTICIPANT="Bo")
        assert rows(read(eaf(tmp_path / "x.eaf", *tiers))) == plain("Ana")


def test_speakers_who_share_a_tier_of_segments(tmp_path):
    tiers = tier("ref", REFS), tier("tx@A", [SAID[0]], "ref"), tier("tx@B", [None, SAID[1]], "ref")
    corpus = read(eaf(tmp_path / "x.eaf", *tiers, tier("ft", MEANT, "ref")))
    assert rows(corpus) == [plain("A")[0], plain("B")[1]]


def test_a_slot_with_no_time_is_never_a_boundary(tmp_path):
    pieces = [[1000, "u", "ŋa"], ["u", 2000, "té"], TIMED[1], ["v", "w", "lost"]]
    corpus = read(eaf(tmp_path / "x.eaf", tier("tx", pieces), tier("ft", ["He", "ate."], "tx")))
    assert rows(corpus) == plain(meant=["He ate.", ""])
    assert any("1 annotation (a4): no times" in problem for problem in corpus.problems)


@pytest.mark.parametrize(
    ("present", "used", "origin"),
    [(["x.MP4", "x.wav"], "x.wav", 7.6), (["x.MP4"], "x.MP4", 0.5), (["x.flac"], "x.flac", 7.6)],
)
def test_time_is_slot_time_plus_the_origin_of_the_media_used(tmp_path, present, used, origin):
    media = [
        {"MEDIA_URL": "file:///Volumes/x.MP4", "TIME_ORIGIN": "500"},
        {"MEDIA_URL": "file:///Volumes/x.WAV", "TIME_ORIGIN": "7600"},
    ]
    for name in present:
        wav(tmp_path / name)
    path = eaf(tmp_path / "story.eaf", tier("tx", TIMED), media=media)
    corpus = read(tmp_path)
    first = corpus.utterances[0]
    assert len(corpus) == 2 and not corpus.problems and corpus.sources == (path,)
    assert (first.audio.name, first.start / 1e6, first.origin / 1e6) == (used, 1 + origin, origin)
    assert (first.id, first.source, first.source_id) == ("story_a1", path, "a1")


@pytest.mark.parametrize(
    ("links", "file"),
    [
        ({"RELATIVE_MEDIA_URL": "file:/./x y.wav"}, "notes/x y.wav"),
        ({"RELATIVE_MEDIA_URL": "../far/away/x.wav", "MEDIA_URL": "x.wav"}, "far/away/x.wav"),
        ({"RELATIVE_MEDIA_URL": "gone.wav", "MEDIA_URL": "file://{}/far/x%20y.wav"}, "far/x y.wav"),
        ({"MEDIA_URL": "C:\\Users\\me\\RE\u0301CIT.WAV"}, "notes/récit.wav"),
        ({"MEDIA_URL": "file:///D:/x.wav"}, "Audio files/../audio/x.wav"),
        ({"MEDIA_URL": "https://archive.invalid/x.wav"}, "x.wav"),
        ({"MEDIA_URL": "file:///D:/old name.wav"}, "notes/story.mp3"),
    ],
)
def test_media_is_found(tmp_path, links, file):
    audio = wav((tmp_path / file).resolve())
    links = {key: value.format(tmp_path) for key, value in links.items()}
    corpus = read(eaf(tmp_path / "notes/story.eaf", tier("tx", TIMED), media=[links]))
    assert {u.audio for u in corpus.utterances} == {audio} and not corpus.problems


def test_missing_media_lists_what_was_tried_and_never_takes_anothers(tmp_path):
    media = [{"MEDIA_URL": "file:///D:/01.wav", "RELATIVE_MEDIA_URL": "./01.wav"}]
    for name in "ab":
        eaf(tmp_path / name / "01.eaf", tier("tx", TIMED), media=media)
    audio = wav(tmp_path / "b/01.wav")
    corpus = read(tmp_path)
    assert [(u.id, u.audio) for u in corpus.utterances[::2]] == [
        ("a/01_a1", None),
        ("b/01_a1", audio),
    ]
    assert "tried ./01.wav, file:///D:/01.wav, 01.*" in corpus.problems[0]


def test_annotations_and_media_in_parallel_trees(tmp_path):
    for name in "ab":
        eaf(tmp_path / "elan" / name / "x.eaf", tier("tx", TIMED))
        wav(tmp_path / "sound" / name / "x.wav")
    assert [u.audio.parent.name for u in read(tmp_path).utterances] == list("aabb")


def test_one_translation_language_throughout(tmp_path):
    english, french = tier("ft-eng", MEANT, "tx"), tier("ft", FRENCH, "tx", LANG_REF="fra")
    for name, tiers in {
        "a": [french, english],
        "b": [english],
        "c": [english],
        "d": [french],
    }.items():
        wav(tmp_path / f"{name}.wav")
        eaf(tmp_path / f"{name}.eaf", tier("tx", TIMED), *tiers, media=())
    corpus = read(tmp_path)
    assert [u.translation for u in corpus.utterances] == [*MEANT * 3, "", ""]
    assert any(note.startswith("Translation language: en throughout") for note in corpus.notes)
    assert "No translation into en in 1 file: d.eaf" in corpus.notes
    for wanted in "fr", "French", "ft":
        found = [u.translation for u in read(tmp_path, translation=wanted).utterances]
        assert found == [*FRENCH, "", "", "", "", *FRENCH]


def test_overrides(tmp_path):
    tiers = tier("tx@A", TIMED), tier("nt@A", ["n1", "n2"], "tx@A"), tier("ft@A", MEANT, "tx@A")
    path = eaf(tmp_path / "x.eaf", *tiers)
    assert rows(read(path, translation="NT")) == plain("A", ["n1", "n2"])
    assert rows(read(path, translation="none")) == plain("A", ["", ""])
    assert rows(read(path, transcription="n*"))[0][3:] == ("n1", MEANT[0])
    assert rows(read(path, transcription="none"))[0][3:] == ("", MEANT[0])
    assert rows(read(path, transcription="ft", translation="tx"))[0][3:] == (MEANT[0], SAID[0])
    assert rows(read(path, translation="tx"))[0][3:] == ("", SAID[0])
    with pytest.raises(EarlexError, match=r"input\.translation=zz matches no tier.*ft@A"):
        read(path, translation="zz")


def test_a_saymore_project(tmp_path):
    session = tmp_path / "Sessions/S1"
    audio = wav(session / "S1_Source_StandardAudio.wav")
    for name in (
        "Sessions/S1/S1_Source.mp4",
        "Sessions/S1/S1_Source_StandardAudio.wav_Annotations/1_to_2_Careful.wav",
        "Sessions/S1/S1_Source_StandardAudio.wav_Annotations/1_to_2_Translation.wav",
        "Sessions/S1/S1_Source_StandardAudio.wav.oralAnnotations.wav",
        "Sessions/S2/S2_Source.mp3",
        "Sessions/S2/S2_Source_StandardAudio.wav",
        "People/Ana/Ana_Consent.wav",
    ):
        wav(tmp_path / name)
    for name in "People/Ana/Ana.person", "Sessions/S1/S1.session", "Sessions/S1/S1_Source.mp4.meta":
        write(tmp_path / name, "<Session/>")
    eaf(
        session / "S1_Source_StandardAudio.wav.annotations.eaf",
        tier("Transcription", [*TIMED, [4500, 5000, "%ignore%"], [5000, 6000, ""]]),
        tier("Phrase Free Translation", [*MEANT, "a cough"], "Transcription"),
        media=[{"MEDIA_URL": "S1_Source.mp4"}],
    )
    corpus = read(tmp_path)
    assert rows(corpus) == [*plain(), (5.0, 6.0, "", "", ""), (0, None, "", "", "")]
    assert [u.audio.name for u in corpus.utterances] == [audio.name] * 3 + [
        "S2_Source_StandardAudio.wav"
    ]
    assert not corpus.problems


def test_an_empty_template_gives_the_whole_recording(tmp_path):
    audio = wav(tmp_path / "x.wav")
    eaf(tmp_path / "x.eaf", tier("default", []))
    assert [(u.id, u.audio, u.end) for u in read(tmp_path).utterances] == [("x", audio, None)]


def test_text_is_kept_as_typed(tmp_path):
    typed = ["'a:ba35 e\u0301 é", "<b>&amp; [x]"]
    corpus = read(eaf(tmp_path / "x.eaf", tier("tx", timed(typed))))
    assert [u.transcription for u in corpus.utterances] == typed


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("ETR009_Tiny_StandardAudio.wav.annotations", 3, (0, 3.75, "", "oh my", "one day we")),
        ("elan-example", 22, (0.28, 1.25, "K", "so from he", "")),
        ("ref_po_mb_ge_ps_ft_nt", 10, (55.97, 63.18, "A", "raan4 lang", "This house")),
        ("ref_tx_ft_wd_mb", 15, (2.995, 5.625, "S1", "Edo otbop.", "This is a ")),
        ("speach_included_in", 8, (1.04, 2.33, "P001", "How do you", "")),
        ("turkish", 9, (0.04, 3.59, "P", "dün akşam ", "yesterday ")),
    ],
)
def test_real_files(shared, name, count, first):
    found = rows(read(shared / f"samples/eaf/{name}.eaf"))
    assert len(found) == count
    assert (*found[0][:3], found[0][3][:10], found[0][4][:10]) == first
