"""What a lab puts around the trials: the recruiting link, consent, instructions and the way back."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from markdown_it import MarkdownIt

from intuphys.errors import InputError
from intuphys.people.response_file import Participant

MAX_PAGE_BYTES = 200_000
# In order of preference. SONA's own examples put its numeric survey code under `id`.
ID_PARAMETERS = ("participant", "prolific_pid", "survey_code", "sona_id", "id")
# A platform's placeholder that was never filled in would make everyone the same person.
_PLACEHOLDER = re.compile(r"\$?\{.*\}|%\w+%")
_COMMENT = re.compile(r"^ *<!--(?:(?!-->).)*--> *\n|<!--.*?-->", re.DOTALL | re.MULTILINE)


def linked_id(link: Mapping[str, str]) -> str | None:
    """The participant's ID among the parameters of the address that they opened."""
    values = {name.casefold(): value.strip() for name, value in link.items()}
    for name in ID_PARAMETERS:
        value = values.get(name)
        if value and not _PLACEHOLDER.fullmatch(value) and (name != "id" or value.isdigit()):
            return value
    return None


@dataclass(frozen=True)
class Page:
    """A lab's Markdown file as HTML, with the pictures and documents that it names."""

    html: str
    files: dict[str, Path]  # by the address that the HTML gives them

    @classmethod
    def read(cls, path: Path) -> Self:
        """Comments are left out, and other HTML is shown as text."""
        markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
        blocks, files = markdown.parse(_visible_text(path)), {}
        for block, following in pairwise(blocks):
            if block.type == "heading_open":
                block.attrs["id"] = re.sub(r"[^\w-]", "", following.content.lower().replace(" ", "-"))
        for token in (token for block in blocks for token in block.children or ()):
            attribute = {"image": "src", "link_open": "href"}.get(token.type)
            if not attribute:
                continue
            address = urlsplit(str(token.attrs[attribute]))
            is_local = address.path and not (address.scheme or address.netloc)
            if is_local:
                file = path.parent / unquote(address.path).replace("\\", "/")
                if not file.is_file():
                    raise InputError(
                        f"{path} names {unquote(address.path)}, but there is no file {file}. "
                        "A web address must start with https://."
                    )
                served = f"files/{_digest(file.read_bytes())}/{file.name}"
                files[served], token.attrs[attribute] = file, quote(served)
            if attribute == "href" and (is_local or address.netloc):
                token.attrs.update(target="_blank", rel="noopener")  # the study stays open
        return cls(markdown.renderer.render(blocks, markdown.options, {}), files)

    @property
    def version(self) -> str:
        return _digest(self.html.encode())


@dataclass(frozen=True)
class Reception:
    """Each field is an option of `intuphys study`. The last three hold a code or an address."""

    consent: Page | None = None
    instructions: Page | None = None
    completion: str | None = None
    screened_out: str | None = None
    declined: str | None = None

    def __post_init__(self) -> None:
        for ending in (self.completion, self.screened_out, self.declined):
            pattern = r"[\w-]{1,100}|https?://[^\s/{}]+([^\s{}]|\{participant\})*"
            if ending is not None and not re.fullmatch(pattern, ending):
                raise InputError(
                    f"{ending!r} is neither a code of letters and digits nor an address that starts with "
                    "https://. The only placeholder that an address may hold is {participant}."
                )
        if self.declined and not self.consent:
            raise InputError("--declined needs --consent: without a consent page nobody can decline.")

    @property
    def pages(self) -> dict[str, Page]:
        return {name: page for name, page in vars(self).items() if isinstance(page, Page)}

    def arrival(self, link: dict[str, str]) -> dict[str, Any]:
        """What is stored of how a newcomer was received."""
        versions = {f"{name}_version": page.version for name, page in self.pages.items()}
        return {"link": link, "options": [name for name, given in vars(self).items() if given], **versions}

    def dropped_since(self, participant: Participant) -> list[str]:
        """The options that the study had when this person arrived, and has no longer."""
        had = {*participant.arrival.get("options", ()), *["consent"] * participant.consented}
        return [f"--{name.replace('_', '-')}" for name in sorted(had) if not getattr(self, name)]

    def way_back(self, status: str, participant: str | None) -> dict[str, str | None]:
        """The `code` and the `redirect`, where there are any, for someone whose study ends this way."""
        ending = {"finished": self.completion, "excluded": self.screened_out, "declined": self.declined}[
            status
        ]
        if not ending or "://" not in ending:
            return {"redirect": None, "code": ending}
        # SONA hands out its address with XXXX in place of the ID, and Prolific's holds the code as `cc`.
        address = re.sub(r"\{participant\}|(?<=survey_code=)X+\b", quote(participant or "", safe=""), ending)
        return {"redirect": address, "code": dict(parse_qsl(urlsplit(address).query)).get("cc")}


def _visible_text(path: Path) -> str:
    if path.stat().st_size > MAX_PAGE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_PAGE_BYTES // 1000} kB for a page.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save the page as UTF-8 Markdown.") from error
    if text.rfind("<!--") > text.rfind("-->"):
        raise InputError(f"{path} opens a comment with <!-- and never closes it with -->.")
    if not (text := _COMMENT.sub("", text)).strip():
        raise InputError(f"The page {path} is empty.")
    return text


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]
