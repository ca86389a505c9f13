"""A pattern for the words with which a model takes back an answer, such as "wait" or "actually"."""

from __future__ import annotations

import re

REVISION = re.compile(
    r"""(?:(?:^|[.!?,;:…—(])[ *_]{0,4}|\b(?:but|oh)\ )
      (?:wait|hmm+|hold\ on|oops|actually|sorry|correction|edit:|no[,.!]|scratch\ that)(?!\w)
    | \b(?:on\ (?:further\ )?reflection|second\ thoughts?|upon\ (?:further|closer|reflection)
      | look(?:ing)?\ (?:again|closer|more\ c)\w* | closer\ (?:look|inspection) | try\ again
      | re-?(?:consider|check|calculat|comput|examin|evaluat|read|think)\w*
      | I\ (?:made\ (?:a\ mistake|an\ error)|was\ (?:wrong|mistaken)|mis\w+|forgot|overlooked|meant)
      | my\ (?:mistake|bad) | (?:that|this)(?:['’]s|\ is|\ was)\ (?:wrong|incorrect|not\ right))\b
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
