"""Users' text made fit for XML and other text formats, and the building of XML."""

import re

from lxml import etree

from earlex.formats.readers.xml import Element

_ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """A control character, which XML cannot hold, becomes its visible symbol: ␀, ␋, ␛."""
    return _ILLEGAL.sub(lambda m: chr(0x2400 + ord(m[0])) if m[0] < " " else "\ufffd", text)


def child(parent: Element, name: str, text: str = "", /, **attributes: str) -> Element:
    """A new last child. Attributes with no value are left out."""
    values = {key: printable(value) for key, value in attributes.items() if value}
    element = etree.SubElement(parent, name, values)
    element.text = printable(text) or None
    return element


def xml_bytes(root: Element) -> bytes:
    """The whole document, indented."""
    etree.indent(root, "    ")
    text = etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=False)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + text + b"\n"
