"""What the live page may read and do."""

import asyncio
import base64
import json
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from focusgraph_ros.core.answers import MAX_QUESTION_CHARACTERS, Answer, Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.recall import orders
from focusgraph_ros.recall.results import Result
from focusgraph_ros.search.vocabulary import usual
from focusgraph_ros.sources.images import decode
from focusgraph_ros.store import browsing, lessons, places, reads
from focusgraph_ros.store import things as stored
from focusgraph_ros.store.summary import Survey
from focusgraph_ros.web.contents import CLIP_PICTURES, LARGE_PIXELS, Contents
from focusgraph_ros.web.explanations import Explained, explanation
from focusgraph_ros.web.floor_plan import Grounds
from focusgraph_ros.web.page import render
from focusgraph_ros.web.robot import Robot

MOST_ROWS, MOST_TERMS, FARTHEST_M, THUMBNAIL_PIXELS = 5000, 16, 1e9, 320 * 240
Id = Annotated[int, Query(ge=0, le=reads.LARGEST_ID)]
Count = Annotated[int, Query(ge=1, le=MOST_ROWS)]
Ms = Annotated[float, Query(ge=0, le=1e12)]
Terms = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], Query(alias="term", max_length=MOST_TERMS)]
Text = Annotated[str, Body(embed=True, max_length=MAX_QUESTION_CHARACTERS)]
Number = Annotated[int, Body(embed=True, ge=0, le=reads.LARGEST_ID)]
Metres = Annotated[float, Body(ge=-FARTHEST_M, le=FARTHEST_M)]


def routes(contents: Contents, robot: Robot) -> APIRouter:
    router, store, page, survey = APIRouter(), contents.store, render(), Survey(contents.store)
    survey.figures()  # the first time it reads every clip, which no visitor should wait for

    def read(part: Callable[..., Any], *arguments: Any) -> Response:
        with store.read():
            return Response(json.dumps(part(*arguments)), media_type="application/json")

    def explained(question: Question, answer: Answer, results: Sequence[Result[Any]] = ()) -> dict[str, Any]:
        return explanation(
            store, Explained(question, answer, results), contents.settings.driving.min_confidence
        )

    @router.get("/")
    def whole() -> Response:
        return HTMLResponse(page)

    @router.get("/overview")
    def overview() -> Response:
        return read(contents.overview)

    @router.get("/health")
    def health() -> Response:
        maps_things = contents.settings.recording.map_things
        return read(lambda: survey.figures() | {"clips_to_index": browsing.count_waiting(store, maps_things)})

    @router.get("/timeline")
    def timeline(start: Ms, end: Ms, count: Count) -> Response:
        return read(contents.timeline, start, end, count)

    @router.get("/path")
    def path(ground: str) -> Response:
        return read(lambda: Grounds(store).path(ground))

    @router.get("/walls")
    def walls(ground: str) -> Response:
        return read(lambda: Grounds(store).walls(ground))

    @router.get("/things")
    def things() -> Response:
        return read(contents.things)

    @router.get("/history")
    def history(id: Id) -> Response:
        return read(contents.history, id)

    @router.get("/clips")
    def clips(count: Count, terms: Terms = ()) -> Response:
        return read(contents.clips, [term.split("|") for term in terms], count)

    @router.get("/clip")
    def clip(id: Id) -> Response:
        return read(lambda: next(iter(contents.clip_details([id], lambda _: CLIP_PICTURES)), None))

    @router.get("/signs")
    def signs(count: Count, terms: Terms = ()) -> Response:
        return read(contents.signs, [term.split("|") for term in terms], count)

    @router.get("/sign")
    def sign(id: Id) -> Response:
        return read(contents.sign, id)

    @router.get("/rounds")
    def rounds() -> Response:
        return read(contents.rounds)

    @router.get("/picture")
    def picture(id: Id, large: bool = False) -> Response:
        return Response(
            contents.picture(id, LARGE_PIXELS if large else THUMBNAIL_PIXELS), media_type="image/jpeg"
        )

    @router.post("/ask")
    def ask(conversation: Text, text: Text, picture: Annotated[str, Body()] = "") -> Response:
        try:
            example = decode(SimpleNamespace(format="", data=base64.b64decode(picture))) if picture else None
        except ValueError:
            raise InputError("The picture must be a JPEG or a PNG, in base64.") from None
        question = Question(text, picture=example, conversation=conversation)
        return read(explained, question, *robot.explain(question))

    @router.get("/robot")
    def status() -> Response:
        return read(robot.status, explained)

    @router.post("/go")
    def go(conversation: Text = "", text: Text = "", thing: Number = 0, image: Number = 0) -> None:
        robot.go(conversation, text, thing, image)

    @router.post("/stop")
    async def stop() -> None:
        await asyncio.to_thread(robot.stop)  # not in the pool, where it might wait behind questions

    @router.post("/teach")
    def teach(id: Number, text: Text) -> None:
        orders.teach(store, id, text)

    @router.post("/deny")
    def deny(id: Number, name: Text, thing: Number = 0) -> int:
        """A lesson is about a whole picture. So of a thing, one is chosen that shows no other of its name."""
        if not name.strip():
            raise InputError("Say what the picture does not show.")
        if meant := stored.thing(store, thing):
            ids, name = [id, *(view.frame.id for view in meant.clearest)], meant.name
            id = min(ids, key=lambda id_: sum(one.name == name for one in stored.shown_in(store, id_)))
        lessons.add(store, [lessons.Lesson(id, usual(name), is_shown=False)])
        return id

    @router.post("/unteach")
    def unteach(id: Number) -> None:
        orders.unteach(store, id)

    @router.post("/watch")
    def watch(target: Text) -> None:
        orders.watch(store, target)

    @router.post("/unwatch")
    def unwatch(target: Text) -> None:
        orders.unwatch(store, target)

    @router.post("/name")
    def name_spot(name: Text, ground: Text, x: Metres, y: Metres) -> None:
        Grounds(store).name_spot(name, ground, x, y)

    @router.post("/unname")
    def unname(name: Text) -> None:
        with store.write() as db:
            places.remove(db, name)

    return router
