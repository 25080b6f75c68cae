"""Fingerprints of a function together with all the code that it reaches.

Snakemake and Numba both miss an edit to imported code. A digest follows names through imports, without
running any. It leaves out what cannot change a result: comments, docstrings, layout, the wording of errors
and progress, and the functions and classes that are never reached. Installed libraries are not followed.
"""

import ast
import hashlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

PACKAGE = Path(__file__).parent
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


class _Module:
    """A module's statements by the name that they define, and what each imported name stands for."""

    def __init__(self, name: str, path: Path) -> None:
        self.is_ours = path.is_relative_to(PACKAGE)
        self.package = name if path.stem == "__init__" else name.rpartition(".")[0]
        self.statements: dict[str, list[ast.stmt]] = defaultdict(list)
        self.imports: dict[str, set[str]] = defaultdict(set)
        self.loads: set[str] = set()
        # The stub of a lazy package lists what it offers.
        for file in filter(Path.is_file, [path, path.with_suffix(".pyi")]):
            tree = ast.parse(file.read_bytes(), file)
            self._take_imports(tree.body)
            for statement in tree.body if file == path else []:
                # Someone else's decorator may register what it decorates.
                lazy = isinstance(statement, DEFINITIONS) and (self.is_ours or not statement.decorator_list)
                self.statements[getattr(statement, "name", "") if lazy else TOP_LEVEL].append(statement)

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


_parsed = cache(_Module)


@cache
def _read_part(module: str, name: str, named: frozenset[str]) -> tuple[bytes, frozenset[Part]]:
    """Return the digest of one part of a module, and the parts that it names."""
    path = source_path(module)
    if path is None:
        raise ModuleNotFoundError(f"No module named {module!r}")
    parsed = _parsed(module, path)
    words = [module, name]
    mentioned = {*parsed.statements, *parsed.imports} - {TOP_LEVEL} if name == EVERYTHING else {name}
    for statement in parsed.statements.get(name, []):
        words += _words(statement, mentioned, is_message=False)

    reached = {(module, TOP_LEVEL)}
    if name == TOP_LEVEL and not parsed.is_ours:  # merely importing a module may change something
        loaded = {parsed.package, module.rpartition(".")[0], *parsed.loads} - {""}
        others = (each for each in loaded if each.partition(".")[0] != PACKAGE.name)
        reached |= {(each, TOP_LEVEL) for each in others if is_followed(each, named)}
    for dotted in sorted(mentioned - {TOP_LEVEL}):
        first, dot, rest = dotted.partition(".")
        if first in parsed.statements:
            reached.add((module, first))
        if first in DYNAMIC_LOOKUPS and name != TOP_LEVEL and not parsed.is_ours:
            reached.add((module, EVERYTHING))
        starred = {each.removesuffix("*") + first for each in parsed.imports.get("*", ())}
        for target in sorted(parsed.imports.get(first) or starred):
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
