"""The HTTP interface of a study."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from intuphys.errors import InputError
from intuphys.people.response_file import Participant, ResponseStore
from intuphys.study.consent import consent_html
from intuphys.study.design import Design
from intuphys.study.procedure import Procedure, current_step

STATIC = Path(__file__).parent / "static"
MAX_REQUEST_BYTES = 64_000
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; media-src blob:; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Visit(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    participant: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^\P{Cc}*$")
    ]


class Enrolment(Visit):
    consented: bool


class Submission(Visit):
    step: int = Field(ge=0)
    answer: dict[str, Any]
    rt_ms: float = Field(ge=0, allow_inf_nan=False)


Body = TypeVar("Body", bound=Visit)


class Endpoints:
    """Handlers never wait between reading and writing the store, so requests cannot interleave there."""

    def __init__(self, procedure: Procedure, consent: str | None) -> None:
        self._procedure = procedure
        self._design = procedure.design
        self._consent = consent
        self._artists = ThreadPoolExecutor(max_workers=2)
        self._draw = lru_cache(maxsize=512)(lambda name: self._artists.submit(self._design.media, name))

    async def page(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(STATIC / "index.html")

    async def study(self, request: web.Request) -> web.StreamResponse:
        return web.json_response({"name": self._design.name, "consent": self._consent})

    async def enrol(self, request: web.Request) -> web.StreamResponse:
        enrolment = await _read(request, Enrolment)
        if self._consent and not enrolment.consented:
            raise InputError("This study needs the participant's consent.")
        if not self._procedure.enrol(enrolment.participant, consented=bool(self._consent)):
            raise web.HTTPConflict(text="This participant ID is in use.")
        return self._state(enrolment)

    async def state(self, request: web.Request) -> web.StreamResponse:
        return self._state(await _read(request, Visit))

    async def answer(self, request: web.Request) -> web.StreamResponse:
        sent = await _read(request, Submission)
        self._procedure.save(self._participant(sent), sent.step, sent.answer, sent.rt_ms)
        return self._state(sent)

    async def media(self, request: web.Request) -> web.StreamResponse:
        """Only the current step's picture or video is served, under an address that does not name it."""
        participant = self._participant(Visit(participant=request.query.get("participant", "")))
        step = current_step(participant)
        if not step or "media" not in step or request.query.get("step") != str(len(participant.answers)):
            raise web.HTTPNotFound(text="This is not the participant's current step.")
        try:
            content = await asyncio.shield(asyncio.wrap_future(self._draw(step["media"])))
        except Exception:
            self._draw.cache_clear()  # so that the browser's next try draws again
            raise
        return web.Response(body=content, content_type=self._design.media_type)

    async def close(self, app: web.Application) -> None:
        self._artists.shutdown(cancel_futures=True)

    def _participant(self, visit: Visit) -> Participant:
        participant = self._procedure.store.find(visit.participant)
        if participant is None:
            raise web.HTTPNotFound(text="This participant has not started the study.")
        return participant

    def _state(self, visit: Visit) -> web.StreamResponse:
        participant = self._participant(visit)
        done = len(participant.answers)
        if current_step(participant):
            for step in participant.plan[done : done + 2]:  # the next is drawn while this one is answered
                if "media" in step:
                    self._draw(step["media"])
        return web.json_response(self._procedure.state(participant))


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


def make_app(procedure: Procedure, consent: str | None = None) -> web.Application:
    """The study's web application; `consent` is the HTML of its consent page."""
    endpoints = Endpoints(procedure, consent)
    app = web.Application(middlewares=[_explain_refusals], client_max_size=MAX_REQUEST_BYTES)
    app.add_routes(
        [
            web.get("/", endpoints.page),
            web.static("/static", STATIC),
            web.get("/api/study", endpoints.study),
            web.get("/api/media", endpoints.media),
            web.post("/api/enrol", endpoints.enrol),
            web.post("/api/state", endpoints.state),
            web.post("/api/answer", endpoints.answer),
        ]
    )
    app.on_response_prepare.append(_add_headers)
    app.on_cleanup.append(endpoints.close)
    return app


def serve(design: Design, responses: Path, consent: Path | None, seed: int, host: str, port: int) -> None:
    """Run a study until it is interrupted, printing its address on stdout."""
    page = consent_html(consent) if consent else None
    with ResponseStore.collecting(responses, design.name, design.settings) as store:
        app = make_app(Procedure(design, store, seed), page)
        try:
            asyncio.run(_listen(app, host, port, responses))
        except (KeyboardInterrupt, web.GracefulExit):
            print(f"Stopped. `intuphys study export` turns {responses} into CSV.", file=sys.stderr)


async def _listen(app: web.Application, host: str, port: int, responses: Path) -> None:
    runner = web.AppRunner(app, access_log=None, handle_signals=True, shutdown_timeout=2)
    await runner.setup()
    try:
        site = web.TCPSite(runner, host, port)
        try:
            await site.start()
        except OSError as error:
            raise InputError(
                f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another --host or --port."
            ) from error
        print(f"Saving answers to {responses}. Press Ctrl-C to stop. The study is at:", file=sys.stderr)
        print(f"{site.name}/", flush=True)
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
