"""Read pictures back as a browser would."""

import re
from xml.etree import ElementTree

AWKWARD = "<script>alert(\"x\")</script> ]]> &amp; 'onload=' \x1b[2J \x9b \x07 \u202e \uffff [red]"
_TAGS = {"svg", "style", "g", "title", "rect", "text", "line", "path", "polyline", "circle"}


def parse(svg):
    """The root element, having checked that nothing in it runs, fetches or is out of range."""
    root = ElementTree.fromstring(svg.encode())
    for node in root.iter():
        node.tag = node.tag.removeprefix("{http://www.w3.org/2000/svg}")
        assert node.tag in _TAGS
        for name, value in node.attrib.items():
            assert not re.match("on|style|.*href|src", name)
            assert name == "aria-label" or not re.search(r"url\(|\bnan\b|\binf\b", value)
    assert not re.search(r"url|import", root.find("style").text)
    return root


def texts(svg):
    return [node.text or "" for node in parse(svg).iter("text")]


def assert_printable(text):
    assert not re.search("[\0-\x09\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]", text)
