import numpy as np
import pytest
import yaml

from intuphys.errors import InputError
from intuphys.pucks.world_file import describe_world, read_world


def read(tmp_path, text, seed=0):
    (tmp_path / "world.yaml").write_text(text, encoding="utf-8")
    return read_world(tmp_path / "world.yaml", np.random.default_rng(seed))[0]


def test_words_and_numbers_give_the_laws_and_come_back(tmp_path):
    laws = read(
        tmp_path,
        "\ufeffMass: {Red: Heavy, blue: 0.5}\nfriction: {green: weak}\n"
        "pairwise: {blue-red: repel, red-red: 2e9, blue-blue: none}\nglobal: [1e4, -3e4]\nelasticity: 0.7",
    )
    assert laws[[0, 1, 4, 6, 7, 9, 12, 13, 14]].tolist() == [3, 0.5, 5, 2e9, -5e9, 0, 1e4, -3e4, 0.7]
    np.testing.assert_array_equal(read(tmp_path, yaml.safe_dump(describe_world(laws)), seed=1), laws)


def test_laws_left_out_keep_the_world_in_the_theory_space(tmp_path):
    for seed in range(5):
        assert sorted(read(tmp_path, "mass: {red: light}", seed)[1:3]) == [1, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a world has the keys"),
        ("masses: {red: light}", "'masses' is unknown"),
        ("mass: {pink: light}", "mass has no item 'pink'"),
        ("mass: {red: -1}", "mass of red is '-1'; use light, medium, heavy or a number from 0.2 to 30"),
        ("mass: heavy", "mass needs a value for each item"),
        ("global: up\nglobal: down", "line 2: global is given twice"),
        ("pairwise: {red-blue: none, blue-red: repel}", "red-blue is given twice"),
        ("global: sideways", "global must be one of"),
        ("mass: [", "not valid YAML"),
        ("scenes: [{pucks: []}]", "the pucks of scene 1 must be a list of 1 to 8"),
        ("scenes: [{}, {pucks: [{color: pink}]}]", "the color of puck 1 of scene 2 is 'pink'"),
        ("scenes: [{pucks: [{position: [100, 470]}]}]", "y in the position of puck 1 .* from 60 to 420"),
        ("scenes: [{pucks: [{velocity: 5}]}]", r"the velocity of puck 1 of scene 1 must be \[x, y\]"),
        ("scenes: [{pucks: [{speed: 5}]}]", "'speed' is unknown"),
        ("scenes: [{patches: [{corners: [300, 100, 200, 200]}]}]", "patch 1 of scene 1 has no area"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
