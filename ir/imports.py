"""Imports on first use."""

import threading
from importlib import import_module
from types import ModuleType

_IMPORTING = threading.RLock()


def load(name: str) -> ModuleType:
    """One thread at a time: two that enter a package by different modules can find it half imported."""
    with _IMPORTING:
        return import_module(f"shadowfill.{name}")
