"""Reads JSON or TOML that a user wrote into a pydantic model, with errors that name the field."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import tomli
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text

Syntax = Literal["json", "toml"]
Model = TypeVar("Model", bound=BaseModel)


class Strict(BaseModel):
    """A table in which a key that is not known is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True, allow_inf_nan=False)


def parse_document(model: type[Model], text: str, path: str, syntax: Syntax = "json") -> Model:
    return validate(model, parse_table(text, path, syntax), path)


def read_table(file: Path) -> dict[str, Any]:
    """A file is JSON if its name says so, and otherwise TOML."""
    return parse_table(read_text(file), str(file), "json" if file.suffix.lower() == ".json" else "toml")


def parse_table(text: str, path: str, syntax: Syntax = "json") -> dict[str, Any]:
    text = text.removeprefix("\ufeff")
    try:
        table = tomli.loads(text) if syntax == "toml" else json.loads(text, object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", path=path, line=error.lineno) from None
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        cause = f"this is not valid {syntax.upper()}: {error}"
        raise InputError(cause, path=path, line=int(line[1]) if line else None) from None
    except RecursionError:
        raise InputError("its brackets are nested too deeply", path=path) from None
    if not isinstance(table, dict):
        raise InputError("the document must be an object, in { }", path=path)
    return table


def validate(model: type[Model], table: dict[str, Any], path: str) -> Model:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise _explain(model, min(error.errors(), key=_rank), path) from None


def nearest(word: str, choices: Iterable[str]) -> str:
    """A hint that names the choice closest to a misspelt word, or nothing."""
    matches = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f"did you mean `{matches[0]}`?" if matches else ""


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key `{key}` stands twice in one object")
        table[key] = value
    return table


def _rank(fault: ErrorDetails) -> tuple[bool, bool]:
    """Another version explains all else, and a misspelt key explains a missing one."""
    return fault["loc"] != ("version",) or fault["type"] == "missing", fault["type"] != "extra_forbidden"


def _explain(model: type[BaseModel], fault: ErrorDetails, path: str) -> InputError:
    place, given, hint = fault["loc"], fault["input"], ""
    if fault["type"] == "extra_forbidden":
        known = sorted(set(_keys_at(model, place[:-1])))
        cause, hint = "there is no such key", nearest(str(place[-1]), known) or f"keys: {', '.join(known)}"
    elif fault["type"] == "missing":
        cause = "this key is missing"
    elif fault["type"] == "value_error":
        cause = fault["msg"].removeprefix("Value error, ")
    else:
        cause = fault["msg"].removeprefix("Input ")
        cause += f", not {json.dumps(given)[:60]}" if isinstance(given, str | int | float) else ""
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    return InputError(f"{field}: {cause}" if field else cause, path=path, hint=hint)


def _keys_at(annotation: Any, place: Sequence[int | str]) -> Iterator[str]:
    """The keys of the model that lies at `place` within a value of this type."""
    origin = get_origin(annotation)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
        if not place:
            yield from fields
        elif place[0] in fields:
            yield from _keys_at(fields[str(place[0])].annotation, place[1:])
    else:
        is_container = isinstance(origin, type) and issubclass(origin, Iterable)
        for argument in get_args(annotation):
            yield from _keys_at(argument, place[is_container:])
