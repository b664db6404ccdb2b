"""Puts the book's builder and the benchmarks into a wheel.

`force-include` would copy them into an editable install too, where the copy would hide every edit.
"""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Builder(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            for package in ("onevec_book", "onevec_bench"):
                build_data["force_include"][f"book/builder/{package}"] = package
