import subprocess
import sys

from intuphys.outputs import LEDGER, OutputFolder


def write(folder, name="a", endings=("/one.csv", "/two.csv"), text="ours"):
    with folder.writing(name, endings) as paths:
        for path in paths:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
    return paths[0]


def test_only_unchanged_files_of_an_earlier_run_are_replaced(tmp_path):
    first = write(OutputFolder(tmp_path))
    assert write(OutputFolder(tmp_path), text="again") == first
    first.with_name("two.csv").write_text("edited")
    assert write(OutputFolder(tmp_path)) == tmp_path / "a-2" / "one.csv"
    assert [path.read_text() for path in sorted(first.parent.iterdir())] == ["again", "edited"]


def test_users_files_links_and_inputs_are_spared(tmp_path):
    (tmp_path / "a.png").write_text("theirs")
    (tmp_path / "a-2.png").symlink_to("absent")
    earlier = write(OutputFolder(tmp_path), endings=[".png"])
    assert earlier.name == "a-3.png"
    assert write(OutputFolder(tmp_path, inputs=[earlier]), endings=[".png"]).name == "a-4.png"
    assert write(OutputFolder(tmp_path), "a.png").parent.name == "a.png-2"


def test_inputs_of_one_name_and_commands_at_one_time_get_their_own_paths(tmp_path):
    folder = OutputFolder(tmp_path)
    assert [write(folder, name).parent.name for name in ("a", "A", "..")] == ["a", "A-2", "unnamed"]
    with folder.writing("b", ["/one.csv"]):
        assert write(OutputFolder(tmp_path), "b").parent.name == "b-2"


def test_a_record_cut_short_loses_nothing(tmp_path):
    write(OutputFolder(tmp_path))
    (tmp_path / LEDGER).write_bytes((tmp_path / LEDGER).read_bytes()[:-20])
    assert [write(OutputFolder(tmp_path)).parent.name for _ in range(2)] == ["a-2", "a-2"]


def test_what_a_killed_run_left_half_written_is_removed(tmp_path):
    killed = (
        "import os, pathlib, sys; from intuphys.storage import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as partial: partial.touch(); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", killed, tmp_path / "a" / "two.csv"], check=False)
    (tmp_path / "a" / "one.csv").write_text("written, but never recorded")
    assert len(list((tmp_path / "a").iterdir())) == 2
    assert write(OutputFolder(tmp_path)).parent.name == "a-2"
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["one.csv"]
