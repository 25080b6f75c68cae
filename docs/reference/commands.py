"""An MkDocs hook that fills commands.md from the commands' own help."""

import subprocess
import sys
from typing import Any


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri != "reference/commands.md":
        return markdown
    command = [sys.executable, "-m", "typer", "intuphys.cli.main", "utils", "docs", "--name", "intuphys"]
    return markdown + "\n#" + subprocess.check_output(command, text=True)
