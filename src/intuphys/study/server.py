"""The HTTP interface of a study."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from intuphys.errors import InputError
from intuphys.people.response_file import Participant, ResponseStore
from intuphys.study.procedure import Media, Procedure, Study, open_media
from intuphys.study.reception import Reception, linked_id
from intuphys.study.responses import DOWNLOADS

STATIC = Path(__file__).parent / "static"
MAX_REQUEST_BYTES = 64_000
MAX_LINK_PARAMETERS = 20
MEDIA_KEPT = 1000
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src * blob: data:; media-src blob:; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

Pixels = Annotated[int, Field(ge=0, le=100_000)]
Milliseconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Visit(Message):
    participant: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^\P{Cc}*$")
    ]


class Enrolment(Visit):
    consented: bool
    link: dict[str, str] = Field(default_factory=dict)


class Viewing(Visit):
    step: int
    views: int = Field(ge=1, le=10_000)


class Conditions(Message):
    input: Literal["keyboard", "mouse", "touch", "pen"] | None
    screen_width: Pixels
    screen_height: Pixels
    window_width: Pixels
    window_height: Pixels
    hidden_ms: Milliseconds
    resumed: bool


class Submission(Visit):
    step: int = Field(ge=0)
    answer: dict[str, Any]
    rt_ms: Milliseconds
    conditions: Conditions | None = None


Body = TypeVar("Body", bound=Visit)
Change = Callable[[], None]


class Studio:
    """Makes each picture or video once, in other threads, so that answers are saved meanwhile."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._artists = ThreadPoolExecutor(max_workers=2)
        self._order = lru_cache(MEDIA_KEPT)(lambda name: self._artists.submit(study.media, name))

    async def get(self, name: str) -> Media:
        try:
            return await asyncio.shield(asyncio.wrap_future(self._order(name)))
        except Exception:
            self._order.cache_clear()  # so that the browser's next try draws again
            raise

    async def prepare(self) -> None:
        """One at a time, so that what a participant needs never waits behind the rest."""
        for name in self._study.slow_media[:MEDIA_KEPT]:
            await self.get(name)
        print("The stimuli are ready.", file=sys.stderr)

    def close(self) -> None:
        self._artists.shutdown(cancel_futures=True)


class Scribe:
    """Commits the changes that arrive together as one, since a disk may sync only 30 times a second.

    Changes run one after another, and none is confirmed before all are on disk.
    """

    def __init__(self, store: ResponseStore) -> None:
        self._store = store
        self._changes: list[Change] = []

    async def write(self, change: Change) -> None:
        if not self._changes:
            self._commit = asyncio.create_task(self._commit_all())
        self._changes.append(change)
        if refusal := (await asyncio.shield(self._commit)).get(change):
            raise refusal

    async def _commit_all(self) -> dict[Change, Exception]:
        changes, self._changes = self._changes, []
        refusals: dict[Change, Exception] = {}
        with self._store.transaction():
            for change in changes:
                try:
                    change()
                except (ValueError, web.HTTPClientError) as refusal:  # raised before anything is written
                    refusals[change] = refusal
        return refusals


class Endpoints:
    def __init__(self, procedure: Procedure, studio: Studio) -> None:
        self._procedure, self._reception, self._studio = procedure, procedure.reception, studio
        self._write = Scribe(procedure.store).write
        self._files = {
            name: file for page in self._reception.pages.values() for name, file in page.files.items()
        }

    async def page(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(STATIC / "index.html")

    async def file(self, request: web.Request) -> web.StreamResponse:
        """Of a lab's folder, only what its pages name is served."""
        if file := self._files.get(request.path.removeprefix("/")):
            return web.FileResponse(file)
        raise web.HTTPNotFound

    async def study(self, request: web.Request) -> web.StreamResponse:
        """What a browser needs before anything is stored. The query is that of the participant's link."""
        participant = linked_id(request.query)
        return web.json_response(
            {
                "name": self._procedure.study.name,
                "pages": {name: page.html for name, page in self._reception.pages.items()},
                "linked_id": participant,
                "declined": self._reception.way_back("declined", participant),
            }
        )

    async def enrol(self, request: web.Request) -> web.StreamResponse:
        sent = await _read(request, Enrolment)
        link = dict(islice(sent.link.items(), MAX_LINK_PARAMETERS))

        def enrol() -> None:
            if not self._procedure.enrol(sent.participant, sent.consented, link):
                raise web.HTTPConflict(text="This participant ID is in use.")

        await self._write(enrol)
        return self._state(sent)

    async def state(self, request: web.Request) -> web.StreamResponse:
        return self._state(await _read(request, Visit))

    async def viewed(self, request: web.Request) -> web.StreamResponse:
        sent = await _read(request, Viewing)
        await self._write(lambda: self._procedure.save_views(self._participant(sent), sent.step, sent.views))
        return self._state(sent)

    async def answer(self, request: web.Request) -> web.StreamResponse:
        sent = await _read(request, Submission)
        answer = (sent.step, sent.answer, sent.rt_ms, dict(sent.conditions or {}))
        await self._write(lambda: self._procedure.save(self._participant(sent), *answer))
        return self._state(sent)

    async def media(self, request: web.Request) -> web.StreamResponse:
        """A picture or video is served only when its step is near, under an address that does not name it."""
        participant = self._participant(Visit(participant=request.query.get("participant", "")))
        for step, name in open_media(participant).items():
            if str(step) == request.query.get("step"):
                media = await self._studio.get(name)
                return web.Response(body=media.content, content_type=media.type)
        raise web.HTTPNotFound(text="This step is not open to this participant.")

    def _participant(self, visit: Visit) -> Participant:
        participant = self._procedure.store.find(visit.participant)
        if participant is None:
            raise web.HTTPNotFound(text="This participant has not started the study.")
        return participant

    def _state(self, visit: Visit) -> web.StreamResponse:
        return web.json_response(self._procedure.state(self._participant(visit)))


async def _read(request: web.Request, model: type[Body]) -> Body:
    # Another site's page cannot send this content type without the server's leave.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="Send application/json.")
    return model.model_validate_json(await request.read())


@web.middleware
async def _explain_refusals(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, cause['loc']))}: {cause['msg']}" for cause in error.errors())
        raise web.HTTPBadRequest(text="; ".join(causes)) from error
    except InputError as error:
        raise web.HTTPBadRequest(text=str(error)) from error


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def make_app(procedure: Procedure, studio: Studio) -> web.Application:
    endpoints = Endpoints(procedure, studio)
    app = web.Application(middlewares=[_explain_refusals], client_max_size=MAX_REQUEST_BYTES)
    app.add_routes(
        [
            web.get("/", endpoints.page),
            web.static("/static", STATIC),
            web.get("/files/{name:.+}", endpoints.file),
            web.get("/api/study", endpoints.study),
            web.get("/api/media", endpoints.media),
            web.post("/api/enrol", endpoints.enrol),
            web.post("/api/state", endpoints.state),
            web.post("/api/viewed", endpoints.viewed),
            web.post("/api/answer", endpoints.answer),
        ]
    )
    app.on_response_prepare.append(_add_headers)
    return app


def serve(study: Study, reception: Reception, responses: Path, seed: int, host: str, port: int) -> None:
    """Run a study until it is interrupted, printing its address on stdout."""
    with Procedure.collecting(study, reception, responses, seed) as procedure:
        procedure.store.downloads = os.path.relpath(DOWNLOADS.resolve(), responses.resolve().parent)
        try:
            asyncio.run(_listen(procedure, host, port))
        except (KeyboardInterrupt, web.GracefulExit):
            print(f"Stopped. `intuphys study export` turns {responses} into CSV.", file=sys.stderr)


async def _listen(procedure: Procedure, host: str, port: int) -> None:
    studio = Studio(procedure.study)
    app = make_app(procedure, studio)
    runner = web.AppRunner(app, access_log=None, handle_signals=True, shutdown_timeout=2)
    await runner.setup()
    try:
        site = web.TCPSite(runner, host, port, backlog=1024)
        try:
            await site.start()
        except OSError as error:
            raise InputError(
                f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another --host or --port."
            ) from error
        print(procedure.study.summary, file=sys.stderr)
        print(
            f"Saving answers to {procedure.store.path}. Press Ctrl-C to stop. The study is at:",
            file=sys.stderr,
        )
        print(f"{site.name}/", flush=True)
        await studio.prepare()
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
        studio.close()
