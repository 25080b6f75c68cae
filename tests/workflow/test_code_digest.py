import pytest

from intuphys import code_digest as digests

MODULES = {
    "job": "from toy import direct\n\ndef run():\n    '''Runs.'''\n    from toy.lazy import VALUE\n",
    "direct": "import toy.indirect\n",
    "indirect": "import toy.job\nimport numpy\n",
    "lazy": "VALUE = 1\n",
    "unrelated": "from toy import job\n",
}


@pytest.fixture
def digest_with(tmp_path, monkeypatch):
    package = tmp_path / "toy"
    package.mkdir()
    monkeypatch.setattr(digests, "PACKAGE", package)

    def digest(**edits):
        for name, text in (MODULES | edits).items():
            (package / f"{name}.py").write_text(text)
        digests._read_module.cache_clear()
        return digests.code_digest("toy.job")

    return digest


@pytest.mark.parametrize("module", MODULES)
def test_a_digest_covers_what_a_module_imports_and_no_more(digest_with, module):
    changed = digest_with(**{module: MODULES[module] + "EDITED = 1\n"}) != digest_with()
    assert changed == (module != "unrelated")


def test_comments_docstrings_and_layout_do_not_count(digest_with):
    reworded = "# A comment.\n" + MODULES["job"].replace("Runs.", "Walks.")
    assert digest_with(job=reworded, lazy="VALUE = (\n    1\n)\n") == digest_with()
