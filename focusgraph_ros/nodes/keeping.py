"""The query node's small services: fetch a picture, name a place, add a note, forget."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from focusgraph_ros.answers import Answer, Status
from focusgraph_ros.errors import FocusGraphError, InputError
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import compressed_message, time_message, time_ns
from focusgraph_ros.nodes.display import Display
from focusgraph_ros.nodes.managed import ManagedNode
from focusgraph_ros.nodes.whereabouts import Whereabouts
from focusgraph_ros.srv import AddNote, Forget, GetPicture, NamePlace
from focusgraph_ros.store import forgetting, places, reads
from focusgraph_ros.store.database import Store

log = logging.getLogger(__name__)


class Keeper:
    store: Store  # set while the node is active

    def __init__(self, node: ManagedNode, whereabouts: Whereabouts, display: Display) -> None:
        self._node, self._whereabouts, self._display = node, whereabouts, display
        self._offer(GetPicture, names.GET_PICTURE, self._get_picture)
        self._offer(NamePlace, names.NAME_PLACE, self._name_place)
        self._offer(AddNote, names.ADD_NOTE, self._add_note)
        self._offer(Forget, names.FORGET, self._forget)

    def _offer(self, kind: Any, name: str, work: Callable[[Any, Any], None]) -> None:
        async def serve(request: Any, response: Any) -> Any:
            try:
                if not self._node.is_active:
                    raise InputError("The query node is not active.")
                await self._node.in_thread(work, request, response)
                response.success = True
            except Exception as error:  # a service that raises never replies
                if not isinstance(error, FocusGraphError):
                    log.exception("%s failed.", name)
                response.message = str(error)
            return response

        self._node.create_service(kind, name, serve, callback_group=self._node.overlapping)

    def _get_picture(self, request: GetPicture.Request, response: GetPicture.Response) -> None:
        with self.store.read():
            response.picture = compressed_message(reads.jpeg(self.store, request.image_id), "jpeg")
            (frame,) = reads.frames_by_id(self.store, [request.image_id])
        response.picture.header.stamp = time_message(frame.stamp_ns)

    def _name_place(self, request: NamePlace.Request, _: NamePlace.Response) -> None:
        whereabouts = self._whereabouts
        places.name_place(self.store, request.name, whereabouts.here(), whereabouts.state.is_odometry)

    def _add_note(self, request: AddNote.Request, response: AddNote.Response) -> None:
        response.image_id = places.add_note(self.store, request.text)

    def _forget(self, request: Forget.Request, response: Forget.Response) -> None:
        response.frames = forgetting.forget(
            self.store,
            since_ns=time_ns(request.since) or None,
            until_ns=time_ns(request.until) or None,
            session_id=request.session_id or None,
        )
        self._display.show_answer(self.store, Answer(Status.NOT_SEEN))  # the latched evidence may be among it
