"""The server's routes. Each answer but a sound is JSON, and carries the review's `state`."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from earlex.errors import EarlexError
from earlex.pipeline.review import Review, Stale
from earlex.web import similar
from earlex.web.actions import act
from earlex.web.asked import Asked
from earlex.web.entries import entries, entry
from earlex.web.guard import Guard
from earlex.web.overview import overview
from earlex.web.sentences import attention_of, sentence, sentences, texts_of
from earlex.web.sound import Sounds
from earlex.web.tokens import Json
from earlex.web.work import Work, settle

PAGE = Path(__file__).parent / "page"
# Named here, since Windows' own table may call a script plain text, and no browser runs that.
TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
MOST_BYTES, MOST_CLIP_BYTES = 1 << 20, 1 << 26

View = Callable[[Review, Asked], Json]
Endpoint = Callable[[Request], Awaitable[Response]]


class _TooLarge(EarlexError):
    pass


class Site:
    def __init__(self, review: Review) -> None:
        self.review, self.work = review, Work(review)
        self._sounds = lru_cache(1)(Sounds)

    def app(self) -> Starlette:
        views: dict[str, View] = {
            "entries": entries,
            "entry": entry,
            "sentences": sentences,
            "sentence": sentence,
            "overview": overview,
            "state": lambda *_: {},
        }
        reads = {name: partial(self._view, view) for name, view in views.items()}
        writes: dict[str, Callable[[Asked], Json | None]] = {
            "decide": self._decide,
            "undo": lambda asked: self.review.undo(asked.number("id")),
            "redo": lambda asked: self.review.redo(asked.number("id")),
            "update": lambda _: self.work.update(),
            "search": partial(similar.find, self.work),
            "describe": partial(self._view, similar.describe),
        }
        routes = [
            *(Route(f"/api/{name}", self._json(work)) for name, work in reads.items()),
            *(Route(f"/api/{n}", self._json(work), methods=["POST"]) for n, work in writes.items()),
            Route("/api/clip", self._clip, methods=["POST"]),
            Route("/api/sound", self._sound),
            Route("/", _file(PAGE / "index.html")),
            *(Route(f"/{p.name}", _file(p)) for p in PAGE.iterdir() if p.suffix in TYPES),
        ]
        handlers = dict.fromkeys((EarlexError, OSError), _refusal)
        return Starlette(routes=routes, middleware=[Middleware(Guard)], exception_handlers=handlers)

    def _json(self, work: Callable[[Asked], Json | None]) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            values: object = request.query_params
            if request.method == "POST":
                try:
                    values = json.loads(await _body(request, MOST_BYTES))
                except (ValueError, RecursionError) as error:
                    raise EarlexError("the request is not JSON") from error
            return await run_in_threadpool(self._answer, partial(work, Asked(values)))

        return endpoint

    async def _clip(self, request: Request) -> Response:
        find = partial(similar.find, self.work, await _body(request, MOST_CLIP_BYTES))
        return await run_in_threadpool(self._answer, find)

    def _answer(self, work: Callable[[], Json | None]) -> Response:
        content = work() or {}
        with self.review.lock:
            return _as_json({"state": self._state()} | content)

    def _view(self, view: View, asked: Asked) -> Json:
        with self.review.lock:
            self.review.refresh()
            return view(self.review, asked) | {"state": self._state()}

    def _decide(self, asked: Asked) -> Json:
        with self.review.lock:
            with self.review.decide() as edit:
                act(edit, asked)
            return {"state": self._state()}

    def _state(self) -> Json:
        review, decided = self.review, self.review.decided
        return {
            "name": review.folder.resolve().name,
            "audio": any(review.run.digests),
            "utterances": len(review.run.corpus),
            "edition": str(decided.guesses.edition),
            "decisions": decided.decisions,
            "unplaced": decided.unplaced,
            "unlearned": sum(d.id > decided.guesses.learned for d in review.decisions),
            "undo": (review.last, review.decisions[-1].title) if review.last else None,
            "redo": review.undone,
            "updating": asdict(self.work.updating),
            "searching": asdict(self.work.searching),
        }

    def _sound(self, request: Request) -> Response:
        sound = self._sounds(self.review.run).wav(Asked(request.query_params))
        return Response(sound, media_type="audio/wav")

    def warm_up(self) -> None:
        """Does ahead of the first request what would make it slow."""
        run = self.review.run
        attention_of(run)
        texts_of(run)
        self._sounds(run).prepare()
        settle()


async def _body(request: Request, most: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise _TooLarge(f"that is too large to send: the limit is {most >> 20} MB")
    return bytes(body)


def _file(path: Path) -> Callable[[Request], Response]:
    return lambda _: Response(path.read_bytes(), media_type=TYPES[path.suffix])


def _as_json(content: Json, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")


def _refusal(_: Request, error: Exception) -> Response:
    status = 409 if isinstance(error, Stale) else 413 if isinstance(error, _TooLarge) else 400
    return _as_json({"error": str(error)}, status)
