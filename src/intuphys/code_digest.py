"""Fingerprints of a function together with all the code that it reaches.

Snakemake and Numba both miss an edit to imported code. A digest follows names through imports, without
running any. It leaves out what cannot change a result: comments, docstrings, layout, the wording of errors
and progress, and the functions and classes that are never reached. Installed libraries are not followed.
"""

import ast
import hashlib
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).parent
_OWN_CODE = Path(__file__).read_bytes()
ONLY_MESSAGES = {"intuphys.errors", "intuphys.progress"}
MESSAGE_CALL = re.compile(
    r"print|progress|(.*\.)?(tqdm|warn|[A-Z]\w*Error)|log(ger|ging)?\.(info|warning|debug)"
)
DYNAMIC_LOOKUPS = {"globals", "eval", "exec", "__name__"}
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
EVERYTHING, TOP_LEVEL = "*", ""

Part = tuple[str, str]  # a module, and one of its names, EVERYTHING or TOP_LEVEL


@cache
def code_digest(*names: str) -> str:
    """Return a short digest of modules, or of functions named `module:function`, and of all they reach."""
    pending = {
        (name.partition(":")[0], name.partition(":")[2].partition(".")[0] or EVERYTHING) for name in names
    }
    # A package that is named outright is followed even if it is installed.
    named = frozenset({PACKAGE.name, *(module.partition(".")[0] for module, _ in pending)})
    digests: dict[Part, bytes] = {}
    while pending:
        part = pending.pop()
        digests[part], reached = _read_part(*part, named)
        pending |= reached - digests.keys()
    return hashlib.sha256(b"".join(sorted(digests.values()))).hexdigest()[:16]


@cache
def source_path(module: str) -> Path | None:
    """Find a module's file, or a package's `__init__.py`, whether or not that exists."""
    top, *rest = module.split(".")
    spec = None if top == "__main__" else find_spec(top)
    if spec is None or not spec.submodule_search_locations:
        is_source = spec and not rest and (spec.origin or "").endswith(".py")
        return Path(spec.origin) if spec and spec.origin and is_source else None
    for folder in spec.submodule_search_locations:
        path = Path(folder, *rest)
        if rest and path.with_suffix(".py").is_file():
            return path.with_suffix(".py")
        if path.is_dir():
            return path / "__init__.py"
    return None


@cache
def is_followed(module: str, named: frozenset[str] = frozenset({PACKAGE.name})) -> bool:
    """Tell whether a module is ours or the user's, as opposed to an installed library."""
    top = module.partition(".")[0]
    if top not in named:
        path = None if top in sys.stdlib_module_names else source_path(top)
        if path is None or {"site-packages", "dist-packages"} & set(path.parts):
            return False
    return module not in ONLY_MESSAGES and source_path(module) is not None


class _Summary(NamedTuple):
    """What a digest needs to know of one module."""

    parts: dict[str, tuple[str, list[str]]]  # by the name that it defines, a digest and the names in it
    imports: dict[str, list[str]]  # what each imported name stands for
    loads: list[str]


@cache
def _summary(module: str, path: Path) -> _Summary:
    """Parsing takes a second for the whole package, so the result is kept beside Python's own cache."""
    # The stub of a lazy package lists what it offers.
    code, stub = (file.read_bytes() if file.is_file() else b"" for file in (path, path.with_suffix(".pyi")))
    key = hashlib.sha256(b"\0".join([bytes(path), module.encode(), code, stub, _OWN_CODE])).hexdigest()
    kept = PACKAGE / "__pycache__" / "digests" / key[:32]
    with suppress(OSError, ValueError):
        return _Summary(*json.loads(kept.read_bytes()))
    summary = _Reader(module, path).summarise(ast.parse(code, path), ast.parse(stub, path))
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(summary), encoding="utf-8")
    return summary


class _Reader:
    def __init__(self, module: str, path: Path) -> None:
        self.is_ours = path.is_relative_to(PACKAGE)
        self.package = module if path.stem == "__init__" else module.rpartition(".")[0]
        self.imports: dict[str, set[str]] = defaultdict(set)
        self.loads = {self.package, module.rpartition(".")[0]}

    def summarise(self, code: ast.Module, stub: ast.Module) -> _Summary:
        self._take_imports(code.body)
        self._take_imports(stub.body)
        statements = defaultdict(list)
        for statement in code.body:
            # Someone else's decorator may register what it decorates.
            lazy = isinstance(statement, DEFINITIONS) and (self.is_ours or not statement.decorator_list)
            statements[getattr(statement, "name", "") if lazy else TOP_LEVEL].append(statement)
        parts = {}
        for name, block in statements.items():
            mentioned: set[str] = set()
            spelled = "\0".join(_words(block, mentioned, is_message=False))
            parts[name] = hashlib.sha256(spelled.encode()).hexdigest(), sorted(mentioned)
        imports = {name: sorted(targets) for name, targets in self.imports.items()}
        return _Summary(parts, imports, sorted(self.loads - {""}))

    def _take_imports(self, block: list) -> None:
        """Note the imports in a block and in those inside it, and remove them and the docstrings."""
        kept = []
        for statement in block:
            if isinstance(statement, ast.Import):
                for alias in statement.names:
                    top = alias.name.partition(".")[0]
                    self.imports[alias.asname or top].add(alias.name if alias.asname else top)
                    self.loads.add(alias.name)
            elif isinstance(statement, ast.ImportFrom):
                source = resolve_name("." * statement.level + (statement.module or ""), self.package)
                for alias in statement.names:
                    self.imports[alias.asname or alias.name].add(f"{source}.{alias.name}")
                    self.loads |= {source, f"{source}.{alias.name}"}
            elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
                for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                    self._take_imports(getattr(statement, field, []))
                kept.append(statement)
        block[:] = kept


@cache
def _read_part(module: str, name: str, named: frozenset[str]) -> tuple[bytes, frozenset[Part]]:
    """Return the digest of one part of a module, and the parts that it names."""
    path = source_path(module)
    if path is None:
        raise ModuleNotFoundError(f"No module named {module!r}")
    parsed, is_ours = _summary(module, path), path.is_relative_to(PACKAGE)
    digest, inside = parsed.parts.get(name, ("", []))
    words = [module, name, digest]
    mentioned = {*parsed.parts, *parsed.imports} - {EVERYTHING} if name == EVERYTHING else {name, *inside}

    reached = {(module, TOP_LEVEL)}
    if name == EVERYTHING:
        starred = (each.removesuffix(".*") for each in parsed.imports.get("*", ()))
        reached |= {(each, EVERYTHING) for each in starred if is_followed(each, named)}
    if name == TOP_LEVEL and not is_ours:  # merely importing a module may change something
        others = (each for each in parsed.loads if each.partition(".")[0] != PACKAGE.name)
        reached |= {(each, TOP_LEVEL) for each in others if is_followed(each, named)}
    for dotted in sorted(mentioned - {TOP_LEVEL}):
        first, dot, rest = dotted.partition(".")
        if first in parsed.parts:
            reached.add((module, first))
        if first in DYNAMIC_LOOKUPS and name != TOP_LEVEL and not is_ours:
            reached.add((module, EVERYTHING))
        by_star = [each.removesuffix("*") + first for each in parsed.imports.get("*", ())]
        for target in parsed.imports.get(first) or by_star:
            words.append(f"{first}={target}")
            reached.update(_part_named(target + dot + rest, named))
    return hashlib.sha256("\0".join(words).encode()).digest(), frozenset(reached)


def _part_named(dotted: str, named: frozenset[str]) -> Iterator[Part]:
    module, *rest = dotted.split(".")
    if not is_followed(module, named):
        return
    while rest and source_path(f"{module}.{rest[0]}"):
        yield module, rest[0]  # the package may offer something else under its module's name
        module = f"{module}.{rest.pop(0)}"
    if module not in ONLY_MESSAGES:
        yield module, rest[0] if rest else EVERYTHING


def _words(node: object, mentioned: set[str], is_message: bool) -> list[str]:
    """Spell a syntax tree without the text of its messages, and add the names in it to `mentioned`."""
    if isinstance(node, list):
        return ["[", *(word for item in node for word in _words(item, mentioned, is_message)), "]"]
    if not isinstance(node, ast.AST):
        return [repr(node)]
    if dotted := _dotted(node):
        mentioned.add(dotted)
        return [dotted]
    if is_message and (isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)):
        return []
    if isinstance(node, ast.Raise):
        return ["raise", *(_words(node.exc.func, mentioned, False) if isinstance(node.exc, ast.Call) else [])]
    is_message = isinstance(node, ast.keyword) and is_message
    if isinstance(node, ast.Call) and MESSAGE_CALL.fullmatch(_dotted(node.func)):
        is_message = all(each.arg != "file" or _dotted(each.value) == "sys.stderr" for each in node.keywords)
    fields = (getattr(node, field, None) for field in node._fields)
    return [type(node).__name__, *(word for field in fields for word in _words(field, mentioned, is_message))]


def _dotted(node: ast.AST) -> str:
    """Return `a.b.c` for such an expression, and nothing for any other."""
    if isinstance(node, ast.Attribute) and (start := _dotted(node.value)):
        return f"{start}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
