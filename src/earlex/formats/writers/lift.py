"""A LIFT 0.13 dictionary for FLEx, with its clips in `audio/`."""

from lxml import etree

import earlex
from earlex.data import seconds_text
from earlex.formats.readers.xml import Element
from earlex.formats.writers.clips import cut, wav
from earlex.formats.writers.entries import Entry, Example, entries_of
from earlex.formats.writers.job import Files, Job
from earlex.formats.writers.markup import child, xml_bytes
from earlex.formats.writers.sheets import label

CLIPS = "audio"


def files(job: Job) -> Files:
    job.check_languages(turn.utterance.translation for turn in job.turns)
    entries = entries_of(job)
    root = etree.Element("lift", version="0.13", producer=f"Earlex {earlex.__version__}")
    for entry in job.runtime.track(entries, "Cutting clips"):
        _entry(job, root, entry)
        for example in entry.examples:
            if example.recording:
                sound = cut(example.recording, example.start, example.end)
                yield f"{CLIPS}/{_clip_name(job, entry, example)}", wav(sound)
    yield "dictionary.lift", xml_bytes(root)


def _clip_name(job: Job, entry: Entry, example: Example) -> str:
    """FLEx keeps the clips of all imports in one folder, so no other run may use the name."""
    return f"{job.tag}-{label(entry.number)}-{example.token + 1}.wav"


def _form(parent: Element, language: str, text: str, name: str = "form") -> None:
    child(child(parent, name, lang=language), "text", text)


def _entry(job: Job, root: Element, entry: Entry) -> None:
    spoken, glossed = job.options.language, job.options.gloss_language
    form, guid = job.form(entry.number), job.guid("entry", entry.number)
    element = child(root, "entry", id=f"{form}_{guid}", guid=guid)
    _form(child(element, "lexical-unit"), spoken, form)
    child(element, "trait", name="morph-type", value="stem")
    about = (
        f"Machine guess by Earlex, with a placeholder for its spelling: {label(entry.number)},"
        f" count {entry.occurrences}, confidence {entry.confidence:.2f}."
    )
    _form(child(element, "note"), "en", about)
    if heard := [example for example in entry.examples if example.recording]:
        pronunciation = child(element, "pronunciation")
        for example in heard:
            child(pronunciation, "media", href=_clip_name(job, entry, example))
    sense = child(element, "sense", id=job.guid("sense", entry.number))
    if entry.gloss:
        _form(sense, glossed, entry.gloss, "gloss")
    for example in entry.examples:
        u = example.utterance
        place = f"{u.id} {seconds_text(example.start)}-{seconds_text(example.end)}"
        used = child(sense, "example", source=place)
        if u.transcription:
            _form(used, spoken, u.transcription)
        if u.translation:
            _form(child(used, "translation", type="Free translation"), glossed, u.translation)
