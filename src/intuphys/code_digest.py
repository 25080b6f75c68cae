"""Fingerprints of modules together with all that they import from this package.

Snakemake and Numba both miss an edit to an imported module. A digest covers syntax trees without
docstrings, so comments and formatting do not change it.
"""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent


def code_digest(*modules: str) -> str:
    """Return a short digest of the named modules and of every package module that they reach."""
    digests: dict[str, bytes] = {}
    pending = set(modules)
    while pending:
        module = pending.pop()
        digests[module], imported = _read_module(module)
        pending |= imported - digests.keys()
    return hashlib.sha256(b"".join(digests[module] for module in sorted(digests))).hexdigest()[:16]


def is_package_module(name: str) -> bool:
    """Tell whether a dotted name is a module of this package, without importing it."""
    return name.startswith(f"{PACKAGE.name}.") and _source_path(name).is_file()


def _source_path(module: str) -> Path:
    return PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _read_module(module: str) -> tuple[bytes, frozenset[str]]:
    """Return one module's own digest and the package modules that it imports, lazily or not."""
    path = _source_path(module)
    tree = ast.parse(path.read_bytes(), path)
    imported: set[str] = set()
    blocks = [tree.body]
    while blocks:
        block = blocks.pop()
        block[:] = [statement for statement in block if not _is_docstring(statement)]
        for statement in block:
            if isinstance(statement, ast.Import):
                imported.update(alias.name for alias in statement.names)
            elif isinstance(statement, ast.ImportFrom) and statement.module:
                imported.add(statement.module)
                imported.update(f"{statement.module}.{alias.name}" for alias in statement.names)
            nested = ("body", "orelse", "finalbody", "handlers", "cases")
            blocks.extend(getattr(statement, field) for field in nested if hasattr(statement, field))
    return hashlib.sha256(ast.dump(tree).encode()).digest(), frozenset(filter(is_package_module, imported))


def _is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
