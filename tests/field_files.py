"""Makes small recordings and annotation files, as field linguists' programs save them."""

import wave
from itertools import count

import numpy as np
from lxml import etree

from earlex.data import SECOND
from earlex.formats.inputs import InputOptions, read_inputs


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def wav(path, seconds=0.2):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((9000 * np.sin(np.arange(int(8000 * seconds)))).astype("<i2").tobytes())
    return path


def read(*paths, **options):
    return read_inputs(paths, InputOptions(**options))


def rows(corpus):
    """Each utterance's start, end, speaker, transcription and translation."""
    return [
        (u.start / SECOND, u.end and u.end / SECOND, u.speaker, u.transcription, u.translation)
        for u in corpus.utterances
    ]


def tier(name, content, parent=None, **attributes):
    """`content` has `[start, end, text]` in ms, or one text or tuple of texts for each parent."""
    return name, content, parent, attributes


def eaf(path, *tiers, media=({"MEDIA_URL": "file:///D:/field/x.wav"},)):
    root = etree.Element("ANNOTATION_DOCUMENT")
    header = etree.SubElement(root, "HEADER", TIME_UNITS="milliseconds")
    for attributes in media:
        etree.SubElement(header, "MEDIA_DESCRIPTOR", attributes)
    order, numbers, ids, slots = etree.SubElement(root, "TIME_ORDER"), count(1), {}, {}

    def slot(time):
        """A time that is a string names a slot with no value."""
        if time not in slots:
            slots[time] = f"ts{len(slots) + 1}"
            value = {} if isinstance(time, str) else {"TIME_VALUE": str(time)}
            etree.SubElement(order, "TIME_SLOT", value, TIME_SLOT_ID=slots[time])
        return slots[time]

    for name, content, parent, attributes in tiers:
        attributes = {"LINGUISTIC_TYPE_REF": "default-lt", **attributes}
        element = etree.SubElement(root, "TIER", attributes, TIER_ID=name)
        if parent:
            element.set("PARENT_REF", parent)
        ids[name] = []
        for at, item in enumerate(content):
            pieces = [] if item is None else [item] if isinstance(item, str) else list(item)
            if isinstance(item, list):
                pieces, kind = [item[2]], "ALIGNABLE_ANNOTATION"
                links = {"TIME_SLOT_REF1": slot(item[0]), "TIME_SLOT_REF2": slot(item[1])}
            else:
                kind, links = "REF_ANNOTATION", {"ANNOTATION_REF": ids[parent][at]}
            for text in pieces:
                ids[name].append(f"a{next(numbers)}")
                outer = etree.SubElement(element, "ANNOTATION")
                inner = etree.SubElement(outer, kind, links, ANNOTATION_ID=ids[name][-1])
                etree.SubElement(inner, "ANNOTATION_VALUE").text = text
                links = {**links, "PREVIOUS_ANNOTATION": ids[name][-1]}
    return write(path, etree.tostring(root, encoding="utf-8", pretty_print=True))


def textgrid(*tiers, short=False):
    """The text of a TextGrid. A tier is a name and `(start, end, label)` in seconds."""
    lines = [("xmin", "-0"), ("xmax", 9), ("tiers?", "<exists>"), ("size", len(tiers))]
    for number, (name, intervals) in enumerate(tiers, 1):
        lines += [(f"item [{number}]:\n class", '"IntervalTier"'), ("name", f'"{name}"')]
        lines += [("xmin", 0), ("xmax", 9), ("intervals: size", len(intervals))]
        for at, (start, end, label) in enumerate(intervals, 1):
            quoted = '"' + label.replace('"', '""') + '"'
            lines += [(f"intervals [{at}]:\n xmin", start), ("xmax", end), ("text", quoted)]
    body = (value if short else f"{key} = {value} ".replace("? =", "?") for key, value in lines)
    return 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n' + "\n".join(map(str, body))
