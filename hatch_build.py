"""Puts the book's builder into a wheel.

`force-include` would copy it into an editable install too, where the copy would hide every edit.
"""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Builder(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            build_data["force_include"]["book/builder/onevec_book"] = "onevec_book"
