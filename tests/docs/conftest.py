import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

DOCS = Path(__file__).parents[2] / "docs"
RUNNERS = {"bash": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def fences(page):
    """The language, title and text of each code block on a page."""
    for token in MarkdownIt().parse((DOCS / page).read_text(encoding="utf-8")):
        if token.type == "fence":
            language, *options = shlex.split(token.info) or [""]
            titles = [option.removeprefix("title=") for option in options if option.startswith("title=")]
            yield language, next(iter(titles), None), token.content


@pytest.fixture(scope="session")
def page_blocks():
    """`page_blocks(page, language)` gives the text of those code blocks."""
    return lambda page, language: [text for found, _, text in fences(page) if found == language]


@pytest.fixture(scope="session")
def run_page():
    """`run_page(page, cwd)` follows a page under docs/ and gives the stdout of each block that it ran.

    A block with `title="FILE"` is saved as that file, bash and python blocks are run, and others are skipped.
    """

    def run(page, cwd, timeout=300):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        outputs = []
        for language, title, text in fences(page):
            if title:
                (cwd / title).parent.mkdir(parents=True, exist_ok=True)
                (cwd / title).write_text(text, encoding="utf-8")
            elif language in RUNNERS:
                done = subprocess.run(
                    [*RUNNERS[language], text],
                    cwd=cwd,
                    env={**os.environ, "PATH": path},
                    capture_output=True,
                    text=True,
                    timeout=timeout,
                )
                assert done.returncode == 0, f"This block of {page} failed:\n{text}\n{done.stderr}"
                outputs.append(done.stdout)
        return outputs

    return run
