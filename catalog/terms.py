"""Link the technical terms in a page's sentences to the site's glossary."""

from __future__ import annotations

import re

from markupsafe import Markup, escape

from evaluation_harness.text.terms import TERMS

GLOSSARY = "glossary.html"
_NOUNS = ("point", "arm", "margin", "limit", "item")
_SPELLINGS = {word: noun for noun in _NOUNS for word in (noun, f"{noun}s")}
_SPELLINGS |= {"confidence": "confidence", "tie-break": "tie-break", "race": "race"}
_SPELLINGS |= {"policy": "policy", "policies": "policy", "establishing": "established"}
# A command is passed over whole, and so is a name that holds one of the words.
_WORD = re.compile(rf"`([^`]+)`|(?<![\w./@-])({'|'.join(_SPELLINGS)})(?![\w/@-]|\.\w)")


def term_link(root: str, term: str, text: str = "") -> Markup:
    """Return a link to a term's glossary entry. With scripts on, the meaning is shown in place."""
    link = Markup('<a class="term" href="{}{}#{}" title="{}">{}</a>')
    return link.format(root, GLOSSARY, term.replace(" ", "-"), TERMS[term], text or term)


def explained(sentences: str, root: str, linked: set[str]) -> Markup:
    """Mark up sentences with commands as code, and link each term that is not yet in `linked`.

    The terms that get a link are added to `linked`.
    """
    parts, end = [], 0
    for found in _WORD.finditer(sentences):
        command, term = found[1], _SPELLINGS.get(found[2], "")
        if term in linked:
            continue
        marked = term_link(root, term, found[0]) if term else Markup("<code>%s</code>") % command
        parts += [escape(sentences[end : found.start()]), marked]
        linked.update(filter(None, [term]))
        end = found.end()
    return Markup().join([*parts, sentences[end:]])
