import subprocess

import pytest

from intuphys.errors import InputError
from intuphys.workflow.project import write_project


@pytest.mark.parametrize("theirs", [b"*.log\nnotes/", b"# caf\xe9\r\n*.log\r\n!/responses/\r\n"])
def test_a_gitignore_keeps_its_lines_and_gains_ours(tmp_path, theirs):
    (tmp_path / ".gitignore").write_bytes(theirs)
    write_project(tmp_path)
    assert (tmp_path / ".gitignore").read_bytes().startswith(theirs + b"\n")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    hidden = ["a.log", "responses/towers.sqlite", "results/external/photos.zip"]
    asked = ["git", "check-ignore", "Snakefile", *hidden]
    assert subprocess.check_output(asked, cwd=tmp_path, text=True).split() == hidden


def test_a_folder_with_a_workflow_is_left_as_it_is(tmp_path):
    for name in (".gitignore", "Snakefile"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="already has Snakefile"):
        write_project(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine", "mine"]
