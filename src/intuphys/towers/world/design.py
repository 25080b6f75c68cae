"""A design: the blocks of a tower, the ranges to draw them from, and how it is shown. It holds no label."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from math import inf
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from PIL import ImageColor
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from intuphys.errors import InputError
from intuphys.towers.world.scene import MOST_BLOCKS
from intuphys.towers.world.shapes import SHAPES

MAX_BYTES = 1_000_000
FLOOR_NAME = "floor"
DesignSource: TypeAlias = Path | str | Mapping[str, Any] | Sequence[Mapping[str, Any]]
Span = tuple[float, float]


def _span(least: float, most: float, or_name: bool = False) -> BeforeValidator:
    """Read a number, or a range `[low, high]`, as a range."""

    def read(value: Any) -> Span | str:
        if or_name and isinstance(value, str) and value[:1].isalpha():
            return value
        try:
            low, high = map(float, value if isinstance(value, list | tuple) else (value, value))
        except (TypeError, ValueError, OverflowError):
            raise ValueError("must be a number, or a range such as [0.5, 1.5]") from None
        if not least <= low <= high <= most:
            raise ValueError(f"must lie between {least:g} and {most:g}, and a range start with its lower end")
        return low, high

    return BeforeValidator(read)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _shape(name: Any) -> int:
    word = "_".join(str(name).casefold().replace("-", " ").split())
    if word not in (*SHAPES, "cube"):
        raise ValueError(f"must be {', '.join(SHAPES)} or a list of them")
    return SHAPES.index(word.replace("cube", "cuboid"))


def _color(name: Any) -> tuple[int, ...]:
    try:
        return ImageColor.getrgb(name)[:3]
    except (TypeError, ValueError, AttributeError):
        raise ValueError('must be a CSS colour such as teal, or a code in quotes such as "#e69f00"') from None


def _in_order(band: Span) -> Span:
    if not 0 <= band[0] < band[1]:
        raise ValueError("needs 0 <= MIN < MAX. It has no sign: fall_share picks the side")
    return band


Length = Annotated[Span | str | None, _span(0.05, 20, or_name=True)]
Place = Annotated[Span | None, _span(-50, 50)]
Angle = Annotated[Span, _span(-360, 360)]
OneOrMore = (BeforeValidator(_listed), Field(min_length=1, max_length=200))


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if given is None:
            return {}
        if not isinstance(given, Mapping):
            raise ValueError(f"must have keys such as {', '.join(list(cls.model_fields)[:3])}")
        for key in given.keys() - cls.model_fields.keys():
            if key in ("fell", "falls", "stable", "label", "outcome"):
                raise ValueError(
                    f"cannot state `{key}`, since labels are computed. `fall_share` picks towers"
                )
            near = get_close_matches(str(key), cls.model_fields, n=1)
            raise ValueError(f"has no key `{key}`. Use {', '.join(near or cls.model_fields)}")
        return given


class BlockDesign(_Part):
    """A length or density may name an earlier block, and then copies that block's."""

    shape: Annotated[list[Annotated[int, BeforeValidator(_shape)]], *OneOrMore] = [0]
    size: Annotated[Span | str, _span(0.05, 20, or_name=True)] = (1, 1)
    width: Length = None
    depth: Length = None
    height: Length = None
    density: Annotated[Span | str, _span(0.1, 10, or_name=True)] = (1, 1)
    color: Annotated[list[Annotated[tuple[int, ...], BeforeValidator(_color)]], *OneOrMore] = []
    name: str | None = None
    rests_on: Annotated[list[str], *OneOrMore] = []
    dx: Place = None
    dy: Place = None
    x: Place = None
    y: Place = None
    z: Annotated[Span | None, _span(0, 600)] = None
    yaw: Angle = (0, 0)
    repeat: Annotated[Span, _span(1, MOST_BLOCKS)] = (1, 1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for one, other in (("x", "dx"), ("y", "dy"), ("z", "rests_on"), ("z", "repeat")):
            if {one, other} <= self.model_fields_set:
                raise ValueError(f"takes `{one}` or `{other}`, not both")
        if any(count % 1 for count in self.repeat):
            raise ValueError("needs whole numbers for `repeat`")
        shapes = {SHAPES[shape] for shape in self.shape}
        if self.depth and "cuboid" not in shapes:
            raise ValueError("is round, so its `depth` is its diameter. Give `width` and `height`")
        if self.height and shapes == {"sphere"}:
            raise ValueError("is a sphere, whose diameter is its `size`")
        return self


class CameraDesign(_Part):
    azimuth: Angle = (20, 20)
    elevation: Annotated[Span, _span(0, 89)] = (15, 15)
    distance: Annotated[Span | None, _span(0.5, 1000)] = None
    field_of_view: Annotated[Span, _span(5, 120)] = (30, 30)
    roll: Angle = (0, 0)
    target: (
        tuple[
            Annotated[float, Field(ge=-50, le=50)],
            Annotated[float, Field(ge=-50, le=50)],
            Annotated[float, Field(gt=0, le=600)],
        ]
        | None
    ) = None


class PairDesign(_Part):
    block: str
    differs_in: Literal["place", "density"]

    @property
    def keys(self) -> tuple[str, ...]:
        return ("dx", "dy", "x", "y") if self.differs_in == "place" else ("density",)


def _look(look: Any) -> str | int:
    look = look.casefold() if isinstance(look, str) else look
    if look not in ("random", "plain") and not (type(look) is int and 0 <= look < 2**32):
        raise ValueError("must be random, plain, or a whole number that picks one room and light")
    return look


class Design(_Part):
    blocks: Annotated[list[BlockDesign], Field(min_length=1, max_length=MOST_BLOCKS)]
    count: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    fall_share: Annotated[float, Field(ge=0, le=1)] | None = None
    distance: Annotated[Span, AfterValidator(_in_order)] = (0, inf)
    pairs: PairDesign | None = None
    camera: CameraDesign = CameraDesign()
    look: Annotated[str | int, BeforeValidator(_look)] = "random"

    @property
    def n_towers(self) -> int:
        return self.count or (2 if self.pairs else 1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (most := sum(block.repeat[1] for block in self.blocks)) > MOST_BLOCKS:
            raise ValueError(f"has up to {most:g} blocks, and the limit is {MOST_BLOCKS}")
        named: dict[str | None, BlockDesign] = {}
        for number, block in enumerate(self.blocks, 1):
            copied = [
                each
                for each in (block.size, block.width, block.depth, block.height, block.density)
                if isinstance(each, str)
            ]
            for name in copied + ([] if block.rests_on == [FLOOR_NAME] else block.rests_on):
                if name not in named:
                    raise ValueError(f"has no block named {name!r} before block {number}, which refers to it")
            if block.name and block.name in (*named, FLOOR_NAME):
                raise ValueError(f"uses the name {block.name!r} twice")
            named[block.name] = block
        if self.pairs:
            self._check_pairs(self.pairs, named.get(self.pairs.block))
        return self

    def _check_pairs(self, pairs: PairDesign, block: BlockDesign | None) -> None:
        if block is None:
            raise ValueError(f"has no block named {pairs.block!r}, which `pairs` refers to")
        spans = [getattr(block, key) for key in pairs.keys]
        if not any(isinstance(span, tuple) and span[0] < span[1] for span in spans):
            raise ValueError(f"needs a range for {' or '.join(pairs.keys)} of {pairs.block!r}, to make pairs")
        if self.n_towers % 2 or self.fall_share not in (None, 0.5):
            raise ValueError("makes pairs, so its count of towers must be even, and half of them fall")


def read_designs(source: DesignSource, **overrides: object) -> list[Design]:
    """Read a design or a list of them, from YAML, JSON or dicts. An override of None is ignored."""
    given, where = (
        (_load(Path(source)), str(source)) if isinstance(source, Path | str) else (source, "The design")
    )
    stated = {key: value for key, value in overrides.items() if value is not None}
    designs, parts = [], _listed(given) or [None]
    for number, part in enumerate(parts, 1):
        try:
            designs.append(Design.model_validate({**part, **stated} if isinstance(part, Mapping) else part))
        except ValidationError as error:
            which = f", design {number}" if len(parts) > 1 else ""
            raise InputError(f"{where}{which}: {_first_fault(error)}.") from None
    return designs


def _load(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
        return YAML(typ="safe", pure=True).load(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except (YAMLError, RecursionError, TypeError) as error:
        raise InputError(f"{path} is not valid YAML in UTF-8: {error}") from error


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = list(fault["loc"])
    if place[:1] == ["blocks"] and len(place) > 1:
        place[:2] = [f"block {int(place[1]) + 1}"]
    subject = ", ".join(part for part in place if isinstance(part, str)) or "it"
    if fault["type"] == "value_error":
        return f"{subject} {fault['ctx']['error']}"
    return f"{subject} is missing" if fault["type"] == "missing" else f"{subject}: {fault['msg']}"
