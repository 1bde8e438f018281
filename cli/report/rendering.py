"""Fills a template. Whatever is put in stays text, and the page can load nothing and run only its script."""

from base64 import b64encode
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from shadowfill.cli.terminal import printable

_TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = ((_TEMPLATES / name).read_text("utf-8") for name in ("page.css", "page.js"))
    return environment.get_template(template).render(
        values,
        style=Markup(style),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        version=version("shadowfill"),
    )


def _visible(value: object) -> object:
    """Control characters and marks of direction could make code look like other code."""
    is_odd = isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable()
    return printable(str(value).replace("\r\n", "\n").expandtabs()) if is_odd else value
