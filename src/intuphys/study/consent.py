"""A lab's consent page."""

from pathlib import Path

from markdown_it import MarkdownIt

from intuphys.errors import InputError

MAX_BYTES = 200_000


def consent_html(path: Path) -> str:
    """Render a Markdown or plain text file. HTML in it is shown as text."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 1000} kB for a consent page.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save the consent page as UTF-8 Markdown.") from error
    if not text.strip():
        raise InputError(f"The consent page {path} is empty.")
    return MarkdownIt("commonmark", {"html": False}).enable("table").render(text)
