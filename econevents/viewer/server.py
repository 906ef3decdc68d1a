"""The viewer's routes, and the guards around them."""

import json
import os
import secrets
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from econevents.engine.errors import InputError
from econevents.viewer import (
    comparing,
    drafts,
    effects,
    forking,
    overview,
    people,
    places,
    policies,
    streets,
    timeline,
)
from econevents.viewer.folders import Root, Served

HOST = "127.0.0.1"
_LARGEST_REQUEST = 100_000
_OWN_PAGE = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
# A report is someone else's file. With no script and no origin, it cannot reach the token.
_FOREIGN_PAGE = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Windows takes these from its registry, where a script may be plain text that no browser runs.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
# Each view of a run, with the types of its arguments.
_VIEWS: dict[str, tuple[Callable[..., Any], dict[str, type]]] = {
    "run": (overview.describe, {}),
    "metrics": (overview.metrics, {}),
    "region": (overview.region, {"time": int}),
    "follows": (overview.follows, {"time": int}),
    "events": (overview.events, {"time": int}),
    "map": (streets.base_map, {}),
    "places": (places.named_places, {}),
    "policies": (policies.in_effect, {}),
    "settings": (timeline.settings, {"time": int}),
    "window": (streets.window, {"start": int, "end": int}),
    "agents": (people.search, {"q": str}),
    "agent": (people.profile, {"id": str, "time": int}),
    "call": (people.call, {"key": str}),
}


class _Static(StaticFiles):
    def file_response(self, full_path: str | os.PathLike[str], *args: Any, **more: Any) -> Response:
        response = super().file_response(full_path, *args, **more)
        if kind := _MEDIA_TYPES.get(Path(full_path).suffix):
            response.headers["Content-Type"] = f"{kind}; charset=utf-8"
        return response


class Viewer:
    def __init__(self, root: Root, allowance: forking.Allowance) -> None:
        self.root, self.forks = root, forking.Forks(root, allowance)
        self.token = secrets.token_urlsafe(24)
        static = _Static(directory=str(files("econevents.viewer") / "static"))
        self.app = Starlette(
            routes=[
                Route(
                    "/",
                    lambda _: FileResponse(
                        f"{static.directory}/index.html", media_type="text/html"
                    ),
                ),
                Route("/report", self._report),
                Route("/api/runs", self._runs),
                Route("/api/draft", self._draft),
                Route("/api/compare", self._compare),
                Route("/api/gains", self._gains),
                Route("/api/effect", self._effect),
                Route("/api/measure", self._guarded(self._measure), methods=["POST"]),
                Route("/api/resume", self._guarded(self._resume), methods=["POST"]),
                Route("/api/fork", self._guarded(self._fork), methods=["POST"]),
                Route("/api/stop", self._guarded(self._stop), methods=["POST"]),
                Route("/api/{view}", self._view),
                Mount("/static", static),
            ],
            middleware=[
                # Another name for this address would let any web page read the runs.
                Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"]),
                Middleware(BaseHTTPMiddleware, dispatch=_with_headers),
            ],
            exception_handlers=dict.fromkeys((InputError, KeyError, OSError), _refusal),
        )

    def _runs(self, _: Request) -> Response:
        # First, so that a job that has ended is never listed beside an earlier state of its run.
        jobs, studies = self.forks.states(), []
        for path in self.root.holders("study.json"):
            name, has_report = self.root.id_of(path), (path / "report.html").is_file()
            report = f"/report?{urlencode({'of': name})}" if has_report else None
            studies.append({"id": name, "title": path.name, "report": report})
        return JSONResponse(
            {
                "name": self.root.path.name,
                "runs": self.root.runs(),
                "studies": studies,
                "drafts": drafts.listed(self.root),
                "jobs": jobs,
                "may_spend": bool(self.forks.allowance),
            }
        )

    def _view(self, request: Request) -> Response:
        if request.path_params["view"] not in _VIEWS:
            return JSONResponse({"error": "There is no such view."}, 404)
        view, types = _VIEWS[request.path_params["view"]]
        arguments = [_argument(request, name, kind) for name, kind in types.items()]
        return JSONResponse(view(self.root.run(_argument(request, "run", str)), *arguments))

    def _draft(self, request: Request) -> Response:
        return JSONResponse(drafts.read(self.root, _argument(request, "of", str)))

    def _pair(self, request: Request) -> list[Served]:
        return [self.root.run(_argument(request, name, str)) for name in ("run", "other")]

    def _compare(self, request: Request) -> Response:
        return JSONResponse(comparing.parting(*self._pair(request)))

    def _gains(self, request: Request) -> Response:
        return JSONResponse(comparing.gains(*self._pair(request)))

    def _effect(self, request: Request) -> Response:
        run = self.root.run(_argument(request, "run", str))
        return JSONResponse(effects.effect_of(run, self.forks))

    def _report(self, request: Request) -> Response:
        path = self.root.inside(_argument(request, "of", str), "report.html")
        if not path.is_file():
            raise InputError("There is no report there. Write one with `econevents report`.")
        headers = {"Content-Security-Policy": _FOREIGN_PAGE}
        return FileResponse(path, media_type="text/html", headers=headers)

    def _fork(self, body: Any) -> dict[str, str]:
        return {"run": self.forks.start(forking.Request.model_validate(body))}

    def _resume(self, body: Any) -> dict[str, str]:
        return {"run": self.forks.resume(forking.Target.model_validate(body))}

    def _measure(self, body: Any) -> dict[str, str]:
        run = self.root.run(forking.Target.model_validate(body).run)
        return {"study": effects.measure(run, self.forks)}

    def _stop(self, body: Any) -> dict[str, str]:
        self.forks.stop(forking.Target.model_validate(body).run)
        return {}

    def _guarded(self, act: Callable[[Any], Any]) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            if not secrets.compare_digest(
                request.headers.get("x-token", "").encode(), self.token.encode()
            ):
                return JSONResponse({"error": "Open the link that `serve` printed."}, 403)
            if not 0 < int(request.headers.get("content-length", 0)) <= _LARGEST_REQUEST:
                return JSONResponse({"error": "The request is empty, or too long."}, 413)
            # A slip in a form is an ordinary answer, and no failure of the request.
            try:
                return JSONResponse(await run_in_threadpool(act, json.loads(await request.body())))
            except ValidationError as error:
                first = error.errors()[0]
                return JSONResponse(
                    {"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}
                )
            except (InputError, ValueError, TypeError, RecursionError) as error:
                return JSONResponse({"error": str(error)})

        return answer


def _refusal(_: Request, error: Exception) -> Response:
    damaged = f"That cannot be read. The folder may be damaged ({type(error).__name__})."
    return JSONResponse({"error": str(error) if isinstance(error, InputError) else damaged}, 400)


def _argument(request: Request, name: str, kind: type) -> Any:
    text = request.query_params.get(name, "")
    if kind is int and not (text.isascii() and text.isdigit() and len(text) < 18):
        raise InputError(f"{name} must be a whole number of seconds, not {text!r}.")
    return kind(text)


async def _with_headers(request: Request, call_next: RequestResponseEndpoint) -> Response:
    response = await call_next(request)
    response.headers.setdefault("Content-Security-Policy", _OWN_PAGE)
    response.headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"})
    return response
