"""The server's routes. They only translate; the work is the Python API's."""

import functools
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

import attrs
from fastapi import APIRouter, Body, Depends, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from pydantic import BaseModel

import claret
from claret import InputError
from claret_mrsi import Label, Palette, Voxel
from claret_workbench import pictures
from claret_workbench.editing import Change, Conflict, LabelFile, rows_of
from claret_workbench.folder import Folder
from claret_workbench.guard import Guard
from claret_workbench.layers import metabolites
from claret_workbench.layers.contract import Export, Layer
from claret_workbench.layers.study import Mismatch, StudyLayer
from claret_workbench.messages import explain, plain
from claret_workbench.progress import progress_of_all
from claret_workbench.scans import opened
from claret_workbench.training import BackgroundTraining, choices

STUDY_LAYER = "Study's map"
_PAGE = Path(__file__).parent / "page"
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
"""Not the system's: the registry of Windows often calls scripts text/plain."""
_REPORT_POLICY = "sandbox allow-scripts allow-downloads; frame-ancestors 'self'"

_MENDABLE: dict[type, str] = {Conflict: "conflict", Mismatch: "mismatch"}

Text = Annotated[str, Body()]


class Edit(BaseModel):
    """A label is its quality, class and note."""

    voxel: Voxel
    before: tuple[str, str, str]
    after: tuple[str, str, str]


def make_app(root: Path, port: int, token: str) -> FastAPI:
    """The workbench of a folder, for a server on this port."""
    app, folder = FastAPI(openapi_url=None, redirect_slashes=False), Folder(root.resolve())

    @app.middleware("http")
    async def explaining(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        try:
            return await proceed(request)
        except Exception as error:
            kind = _MENDABLE.get(type(error))
            answer = {"problem": explain(error, folder.root), "kind": kind}
            return JSONResponse(answer, 409 if kind else 400)

    app.middleware("http")(Guard(port, token))

    @app.get("/")
    def page() -> Response:
        return HTMLResponse((_PAGE / "index.html").read_text("utf-8").replace("TOKEN", token))

    training = BackgroundTraining(folder)
    for routes in (_state(folder, training), _pictures(folder), _maps(folder, training)):
        app.include_router(routes, prefix=f"/{token}/api")

    files = {f.relative_to(_PAGE).as_posix(): f for f in _PAGE.rglob("*")}

    @app.get(f"/{token}/{{name:path}}")
    def static(name: str) -> Response:
        if (file := files.get(name)) is None or file.suffix not in _MEDIA_TYPES:
            return Response(status_code=404)
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])

    return app


def _state(folder: Folder, training: BackgroundTraining) -> APIRouter:
    """All that can change. Each change is answered with the whole state after it."""
    routes = APIRouter()

    @routes.get("/state")
    def state(name: str = "", known: str = "") -> Response:
        """With the labels of one scan, unless their version is the `known` one."""
        with folder.lock:
            scans, labels = progress_of_all(folder), None
            if any(scan.entry.name == name and not scan.problem for scan in scans):
                file = LabelFile(folder, folder.entry(name))
                if (version := file.version) != known:
                    rows, lost = rows_of(file.current()), rows_of(file.overwritten())
                    labels = {"version": version, "rows": rows, "overwritten": lost}
            answer = {
                "folder": folder.root.name,
                "notes": folder.notes,
                "scans": [scan.for_page() for scan in scans],
                "settings": folder.settings.model_dump() | {"organ": folder.organ},
                "plan": attrs.asdict(training.plan(scans)),
                "training": training.state(),
            }
        return JSONResponse({"shared": answer, "labels": labels})

    @routes.post("/labels")
    def edit(name: str, edits: list[Edit]) -> Response:
        changes = [Change(each.voxel, Label(*each.before), Label(*each.after)) for each in edits]
        folder.refresh()
        LabelFile(folder, folder.entry(name)).apply(changes)
        return state(name)

    @routes.post("/accept-overwritten")
    def accept_overwritten(name: str) -> Response:
        LabelFile(folder, folder.entry(name)).accept_overwritten()
        return state(name)

    @routes.post("/settings")
    def settings(changes: dict[str, Any]) -> Response:
        folder.change_settings(changes)
        return state()

    @routes.post("/patient")
    def patient(name: str, pseudonym: Text) -> Response:
        folder.name_patient(name, pseudonym)
        return state()

    @routes.post("/forget-missing")
    def forget_missing() -> Response:
        folder.forget_missing()
        return state()

    @routes.post("/set-aside")
    def set_aside(file: Text) -> Response:
        with folder.lock:
            folder.set_aside(file)
        return state()

    @routes.post("/train")
    def train(tables: dict[str, Any]) -> Response:
        training.start(tables)
        return state()

    @routes.post("/cancel")
    def cancel() -> Response:
        training.cancel()
        return state()

    return routes


def _pictures(folder: Folder) -> APIRouter:
    routes = APIRouter()
    routes.get("/choices")(choices)

    @routes.get("/scan")
    def scan(name: str, organ: str) -> Response:
        entry = folder.entry(name)
        paired, organ = opened(entry), pictures.known_organ(entry, organ)
        about = {
            "notes": [plain(note, folder.root) for note in (*paired.choices, *paired.scan.notes)],
            "hasAnatomy": paired.anatomy is not None,
            "hasWater": paired.water is not None,
            "anatomies": entry.exported.anatomies() if entry.exported else {},
            "waters": entry.exported.waters() if entry.exported else {},
            "layers": metabolites.titles(entry, organ),
        }
        return JSONResponse(pictures.scan_picture(entry, organ) | about)

    @routes.get("/slice")
    def one_slice(name: str, organ: str, z: int) -> Response:
        entry = folder.entry(name)
        return JSONResponse(pictures.slice_picture(entry, pictures.known_organ(entry, organ), z))

    @routes.get("/identity")
    def identity(name: str) -> str:
        exported = folder.entry(name).exported
        return exported.identity if exported else ""

    return routes


def _maps(folder: Folder, training: BackgroundTraining) -> APIRouter:
    routes = APIRouter()

    def layer(
        name: str,
        title: str,
        organ: str = "",
        study: str | None = None,
        palette: Palette = "traffic",
        anyway: bool = False,
    ) -> Layer:
        """The picture and the exports are asked for in the same words."""
        entry = folder.entry(name)
        if title == STUDY_LAYER:
            return StudyLayer.of(training.study(study), entry, palette, anyway)
        return metabolites.MetaboliteLayer.of(entry, pictures.known_organ(entry, organ), title)

    @routes.get("/layer")
    def picture(shown: Annotated[Any, Depends(layer)]) -> Response:
        found = shown.picture()
        notes = [plain(note, folder.root) for note in found["notes"]]
        return JSONResponse(found | {"notes": list(filter(None, notes))})

    @routes.get("/export")
    def export(shown: Annotated[Any, Depends(layer)], file: Export) -> Response:
        with tempfile.TemporaryDirectory() as scratch:
            if not (path := shown.write(file, Path(scratch))).exists():
                raise InputError("This map gives no such file")
            return Response(path.read_bytes(), media_type="application/octet-stream")

    @routes.get("/report")
    def report(study: str) -> Response:
        headers = {"Content-Security-Policy": _REPORT_POLICY}
        try:
            return HTMLResponse(_report(training.study(study)), headers=headers)
        except InputError as error:  # it is read in a frame
            return PlainTextResponse(explain(error, folder.root), 400, headers)

    return routes


@functools.lru_cache(1)
def _report(study: claret.Study) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        claret.write_report(study, page := Path(scratch, "report.html"))
        return page.read_bytes()
