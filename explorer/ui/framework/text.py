"""Escapes user-supplied text, since Streamlit parses labels, options, captions and messages as Markdown.

Plotly parses titles, names and hover labels as HTML: use `explorer.plotting.style.escape_html` for those.
"""

import re

# Streamlit detects URLs, emoji, icons and arrows after removing backslash escapes. A word joiner inserted at
# these positions prevents that.
_AUTO_FORMAT_POSITIONS = re.compile(
    r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=-)(?=[->])|(?<=<)(?=[-=])|(?<=>)(?==)", re.IGNORECASE
)
_WORD_JOINER = "\u2060"
# Only characters that can start markup are escaped, which keeps messages readable in logs and tests.
_MARKUP_CHARACTERS = re.compile(r"[\\`*_\[\]<>#$~|&]|^[-+=]|(?<=^\d)[.)](?= )")


def escape_markdown(text: object) -> str:
    """Return Markdown that displays `text` literally, on one line."""
    line = _AUTO_FORMAT_POSITIONS.sub(_WORD_JOINER, " ".join(str(text).split()))
    return _MARKUP_CHARACTERS.sub(lambda match: "\\" + match[0], line)


def format_code_span(text: object, max_length: int = 60) -> str:
    """Return a Markdown code span of `text`, truncated to `max_length` characters."""
    line = " ".join(str(text).split())
    if len(line) > max_length:
        line = line[: max_length - 1] + "…"
    delimiter = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{delimiter} {line} {delimiter}"
