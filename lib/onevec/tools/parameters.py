"""Checking what papermill gives a notebook of `notebooks/use/`. Itself, it only warns."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from onevec.errors import OnevecError, nearest

_BEFORE = "_before_injection"  # in a notebook's globals


class Doubts(BaseModel):
    """The answers for a file that can be read in two ways."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    header: int | None = Field(None, ge=0)
    quoted: bool | None = None
    separator: str | None = Field(None, min_length=1)
    sheet: str = ""


# Plain names, since `papermill --help-notebook` cannot read a type with a bar or a call in it.
Text = Annotated[str, Field(pattern=r"\S")]
Count = Annotated[int, Field(ge=1)]
Cosine = Annotated[float, Field(ge=-1, le=1)] | None
Precision = Literal["auto", "fp32", "bf16"]
Margin = Annotated[float, Field(ge=0, allow_inf_nan=False)] | None


def declare(namespace: dict[str, Any]) -> None:
    """End a parameter cell. What is new after this, papermill has injected."""
    namespace[_BEFORE] = set(namespace)


def check(namespace: dict[str, Any]) -> None:
    """Refuse an unknown name or an unfit value, and give each parameter its annotated type."""
    kinds = namespace["__annotations__"]
    for name in sorted(set(namespace) - namespace.pop(_BEFORE, set(namespace))):
        if not name.startswith("_"):
            raise OnevecError(
                f"This notebook has no parameter {name!r}. Did you mean {nearest(name, kinds)!r}?"
            )
    for name, kind in kinds.items():
        # papermill reads `-p column 2` as a number, and has then lost how `1.10` was typed.
        value = namespace[name]
        lost = int | float if kind is Text else float | bool if kind is str else ()
        if isinstance(value, lost):
            raise OnevecError(
                f"`{name}` came as the number or truth value {value!r}, which may not be what you "
                f"typed. Give papermill text as -r {name} TEXT."
            )
        config = None if kind is Doubts else ConfigDict(coerce_numbers_to_str=True)
        try:
            namespace[name] = TypeAdapter(kind, config=config).validate_python(namespace[name])
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, [name, *first["loc"]]))
            reason = "It is empty" if first["type"] == "string_pattern_mismatch" else first["msg"]
            raise OnevecError(f"`{place}` is {first['input']!r}. {reason}.") from None
