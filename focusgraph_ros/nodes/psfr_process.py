"""The process of the psfr node. It loads no model, so recording survives whatever a model does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from focusgraph_ros.nodes.process import main_of

if TYPE_CHECKING:
    from focusgraph_ros.nodes.lifecycle import ManagedNode


def _nodes() -> list[ManagedNode]:
    import cv2

    from focusgraph_ros.nodes.psfr import PsfrNode

    cv2.setNumThreads(1)  # the robot's control loops come first
    return [PsfrNode()]


def main() -> None:
    main_of([f"{__package__}.psfr"], _nodes)


if __name__ == "__main__":
    main()
