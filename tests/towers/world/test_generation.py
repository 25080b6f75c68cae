import pytest
from typer.testing import CliRunner

from intuphys.cli.main import app
from intuphys.errors import InputError
from intuphys.towers.world.generation import parse_heights
from intuphys.towers.world.scene import SceneTable


def generate(out, options):
    arguments = ["towers", "generate", "--out", str(out), "--jobs", "1", *options.split()]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    return SceneTable.read(out).summary


def test_heights_and_share_of_falls_are_as_ordered(tmp_path):
    towers = generate(tmp_path / "a.parquet", "--count 16 --blocks 2-8 --fall-share 0.25")
    assert towers["n_blocks"].value_counts().to_dict() == {2: 3, 3: 3, 4: 2, 5: 2, 6: 2, 7: 2, 8: 2}
    assert towers["fell"].sum() == 4
    assert towers.groupby("n_blocks")["fell"].sum().max() == 1


def test_graded_towers_lie_in_the_band_on_the_side_that_statics_predicts(tmp_path):
    towers = generate(tmp_path / "a.parquet", "--count 10 --distance 0.1 0.15")
    assert towers["margin"].abs().between(0.1, 0.15).all()
    assert towers["fell"].sum() == 5
    assert (towers["fell"] == (towers["margin"] < 0)).all()


def test_the_seed_decides_the_towers(tmp_path):
    first, again, other = (
        generate(tmp_path / f"{name}.parquet", f"--count 3 --seed {seed}")
        for name, seed in ("a0", "b0", "c1")
    )
    assert first.equals(again)
    assert set(first["margin"]).isdisjoint(other["margin"]) and set(first["id"]).isdisjoint(other["id"])


def test_an_existing_file_is_replaced_only_on_request(tmp_path):
    out = tmp_path / "a.parquet"
    out.write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        generate(out, "--count 1")
    assert out.read_text() == "mine"
    assert len(generate(out, "--count 1 --overwrite")) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--blocks 1-4", "2 to 8 blocks"),
        ("--blocks 4-2", "2 to 8 blocks"),
        ("--blocks three", "2 to 8 blocks"),
        ("--distance 0.2 0.1", "MIN < MAX"),
        ("--distance -0.1 0.1", "no sign"),
        ("--distance 0.6 0.7", "No tower stands"),
        ("--name ../up", "A name is"),
    ],
)
def test_impossible_orders_are_refused(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        generate(tmp_path / "a.parquet", options)
    assert not any(tmp_path.iterdir())


def test_heights_can_mix_lists_and_ranges():
    assert parse_heights("8, 2-4,3") == (2, 3, 4, 8)
