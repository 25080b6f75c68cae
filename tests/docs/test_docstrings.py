import doctest
import importlib
from pathlib import Path

import pytest

from intuphys import people, pucks, towers

SOURCE = Path(__file__).parents[2] / "src"
WITH_EXAMPLES = [path for path in sorted(SOURCE.rglob("*.py")) if b">>> " in path.read_bytes()]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_hold(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(".".join(path.relative_to(SOURCE).with_suffix("").parts))
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


@pytest.mark.parametrize(
    ("front", "names"),
    [
        (towers, "generate render load_model score"),
        (pucks, "generate infer measure predict"),
        (people, "read_trials compare"),
    ],
)
def test_every_function_of_the_front_door_has_an_example(front, names):
    assert all(">>> " in getattr(front, name).__doc__ for name in names.split())
