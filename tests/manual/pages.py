"""The manual's pages, taken apart."""

import re

from tests.support.command import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def blocks(text, *languages):
    """[(language, code)] of the fenced blocks in those languages."""
    return [block for block in FENCE.findall(text) if block[0] in languages]


def sections(text):
    """{heading: text}; what comes before the first is under the title."""
    parts = re.split(r"^## (.*)\n", text, flags=re.M)
    return dict(zip([text.partition("\n")[0].lstrip("# "), *parts[1::2]], parts[::2], strict=True))


def links(text):
    prose = re.sub("`[^`]*`", "", FENCE.sub("", text))
    return re.findall(r"(?<!\\)\]\(([^)\s]+)\)", prose)


def anchors(text):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", text), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
