"""Reading the writing in a picture, with the PP-OCR models that come in RapidOCR's wheel."""

from __future__ import annotations

from typing import Any

import numpy as np
from rapidocr import RapidOCR

from focusgraph_ros.core.boxes import Box, TextLine
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket

LONGEST_SIDE = 960  # pixels that the detector sees; lines are then read at the picture's own size


class RapidOcr:
    def __init__(self, name: str, threads: int) -> None:
        self._engine = RapidOCR(
            params={
                "Global.log_level": "error",
                "Global.use_cls": False,  # stored pictures are upright
                "Det.limit_type": "max",
                "Det.limit_side_len": LONGEST_SIDE,
                "EngineConfig.onnxruntime.intra_op_num_threads": threads,
            }
        )

    def read(self, picture: Picture, ticket: Ticket) -> list[TextLine]:
        """From the top down, and from left to right."""
        ticket.checkpoint()
        found: Any = self._engine(picture)
        if not getattr(found, "txts", None):  # with no writing, it gives another type
            return []
        corners = np.clip(found.boxes / picture.shape[1::-1], 0, 1)
        return [
            TextLine(text, Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist()), float(score))
            for text, points, score in zip(found.txts, corners, found.scores, strict=True)
        ]
