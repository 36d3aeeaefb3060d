"""Warnings about input, each given once however many frames it concerns."""

import logging

log = logging.getLogger("focusgraph_ros.sources")


class Notices:
    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._given: set[str] = set()

    def warn(self, cause: str, text: str) -> None:
        if cause not in self._given:
            self._given.add(cause)
            log.warning("%s%s", self._prefix, text)
