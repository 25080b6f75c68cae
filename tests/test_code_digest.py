import importlib
import sys

import pytest

from intuphys import code_digest as digests

MODULES = {
    "toy/__init__": "from .reexported import offered\n",
    "toy/job": """
import toy.dotted
import neighbour
from toy import offered, whole
from .relative import scale as times
from .starred import *

def run(items):
    '''Runs.'''
    from toy.lazy import VALUE
    if not items:
        raise ValueError(f"There are no {items}.")
    print("Started", end="")
    for item in progress(items, "Items"):
        print("label", file=item)
    return toy.dotted.f(), offered(), times(VALUE), shine(), getattr(whole, items[0]), neighbour.f()

def other():
    return 1
""",
    "toy/dotted": "import toy.job\ndef f(): return 1\ndef unused(): return 'unused'\n",
    "toy/reexported": "def offered(): return 1\n",
    "toy/relative": "def scale(x): return _factor() * x\ndef _factor(): return 1\n",
    "toy/starred": "def shine(): return 1\n",
    "toy/lazy": "import toy.plugin\nVALUE = 1\n",
    "toy/plugin": "@register\ndef never_named(): return 1\n",
    "toy/whole": "def any_of_these(): return 1\n",
    "toy/unrelated": "from toy import job\nVALUE = 1\n",
    "neighbour": "def f(): return 1\n",
}


@pytest.fixture
def changes(tmp_path, monkeypatch):
    """`changes(module, old, new)` tells whether that edit changes the digest of `toy.job:run`."""
    (tmp_path / "toy").mkdir()
    monkeypatch.syspath_prepend(tmp_path)

    def digest(edits):
        for name, text in (MODULES | edits).items():
            (tmp_path / f"{name}.py").write_text(text)
        importlib.invalidate_caches()
        for function in vars(digests).values():
            getattr(function, "cache_clear", lambda: None)()
        return digests.code_digest("toy.job:run")

    def compare(module, old, new):
        assert old in MODULES[module]
        return digest({}) != digest({module: MODULES[module].replace(old, new)})

    yield compare
    assert "toy" not in sys.modules


@pytest.mark.parametrize("module", sorted(set(MODULES) - {"toy/__init__", "toy/job"}))
def test_an_edit_counts_through_every_kind_of_import(changes, module):
    assert changes(module, "1", "2") == (module != "toy/unrelated")


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("Runs.", "Walks.", False),
        ("def run(items):", "# A comment.\ndef run(\n    items,\n):", False),
        ("There are no {items}.", "Found {len(items)} of them.", False),
        ('"Started"', 'f"Began {items}"', False),
        ('"Items"', '"Things"', False),
        ("return 1", "return 2", False),
        ('"label"', '"other"', True),
        ("if not items", "if items", True),
        ("progress(items", "progress(items[1:]", True),
        ("scale as times", "_factor as times", True),
    ],
)
def test_only_what_can_change_a_result_counts(changes, old, new, counts):
    assert changes("toy/job", old, new) == counts


def test_a_function_that_is_never_reached_does_not_count(changes):
    assert not changes("toy/dotted", "'unused'", "'edited'")
