"""The server's routes. They only translate; the work is the Python API's."""

import functools
import tempfile
from pathlib import Path
from typing import Any, Literal

import attrs
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

import claret
from claret import InputError
from claret.io import Image
from claret_mrsi import CohortScan, Label, Palette, ScanMaps, Voxel, predict_scan, write_maps
from claret_workbench import pictures
from claret_workbench.editing import Change, Conflict, apply_changes, current_labels
from claret_workbench.folder import Folder, stamp
from claret_workbench.guard import Guard
from claret_workbench.training import BackgroundTraining, choices

_PAGE = Path(__file__).parent / "page"
_REPORT_POLICY = "sandbox allow-scripts allow-downloads; frame-ancestors 'self'"


class Edit(BaseModel):
    """A label is its quality, class and note."""

    voxel: Voxel
    before: tuple[str, str, str]
    after: tuple[str, str, str]


def make_app(root: Path, port: int, token: str) -> FastAPI:
    """The workbench of a folder, for a server on this port."""
    app, folder = FastAPI(openapi_url=None, redirect_slashes=False), Folder(root.resolve())
    app.middleware("http")(Guard(port, token))

    def explain(request: Request, error: Exception) -> Response:
        message = str(error).replace(f"{folder.root}/", "")
        return JSONResponse({"problem": message}, 409 if isinstance(error, Conflict) else 400)

    for kind in (InputError, OSError, Conflict):
        app.add_exception_handler(kind, explain)

    @app.get("/")
    def page() -> Response:
        return HTMLResponse((_PAGE / "index.html").read_text("utf-8").replace("TOKEN", token))

    training = BackgroundTraining(folder)
    for routes in (_browsing(folder), _training(training), _reading(folder, training)):
        app.include_router(routes, prefix=f"/{token}/api")
    app.mount(f"/{token}", StaticFiles(directory=_PAGE))
    return app


def _anatomy(folder: Folder, scan: CohortScan) -> tuple[Image | None, list[str]]:
    """The image, or why the scan is shown without one."""
    if scan.anatomy is None or pictures.spectra_of(scan.path).scan.affine is None:
        return None, []
    try:
        return pictures.anatomy_of(folder.inside(scan.anatomy)), []
    except InputError as error:
        return None, [f"The anatomy is left out. {error}".replace(f"{folder.root}/", "")]


def _browsing(folder: Folder) -> APIRouter:
    routes = APIRouter()

    @routes.get("/cohort")
    def cohort() -> Any:
        scans = folder.progress()
        return {"name": folder.root.name, "scans": scans, "quantifies": pictures.can_quantify()}

    @routes.get("/scan")
    def scan(name: str) -> Any:
        found = folder.scan(name)
        spectra, notes = pictures.spectra_of(found.path), _anatomy(folder, found)[1]
        about = {"name": name, "grid": spectra.scan.grid, "protocol": str(spectra.scan.protocol)}
        return about | {"ppm": spectra.ppm.tolist(), "notes": [*spectra.scan.notes, *notes]}

    @routes.get("/slice")
    def one_slice(name: str, z: int) -> Response:
        spectra = pictures.spectra_of((found := folder.scan(name)).path)
        if not 0 <= z < spectra.scan.grid[2]:
            raise InputError(f"The scan has no slice {z}")
        return JSONResponse(pictures.slice_picture(spectra, _anatomy(folder, found)[0], z))

    @routes.get("/labels")
    def labels(name: str) -> Response:
        found = current_labels(folder.scan(name)).items()
        return JSONResponse([[voxel, attrs.astuple(label)] for voxel, label in found])

    @routes.post("/labels")
    def edit(name: str, edits: list[Edit]) -> Response:
        changes = [Change(each.voxel, Label(*each.before), Label(*each.after)) for each in edits]
        apply_changes(folder.scan(name), changes)
        return labels(name)

    return routes


def _training(training: BackgroundTraining) -> APIRouter:
    routes = APIRouter()
    routes.get("/choices")(choices)
    routes.get("/training")(training.state)
    routes.post("/cancel")(training.cancel)

    @routes.post("/training")
    def start(settings: dict[str, Any]) -> None:
        training.start(settings)

    @routes.get("/report")
    def report() -> Response:
        with tempfile.TemporaryDirectory() as scratch:
            claret.write_report(training.study(), page := Path(scratch, "report.html"))
            return HTMLResponse(
                page.read_bytes(), headers={"Content-Security-Policy": _REPORT_POLICY}
            )

    return routes


def _reading(folder: Folder, training: BackgroundTraining) -> APIRouter:
    routes = APIRouter()

    @functools.lru_cache(4)
    def predicted(study: claret.Study, path: Path, mark: object) -> ScanMaps:
        return predict_scan(study, path)

    def maps_of(name: str) -> ScanMaps:
        scan = folder.scan(name)
        maps = predicted(training.study(), scan.path, stamp(scan.path))
        return attrs.evolve(maps, anatomy=_anatomy(folder, scan)[0])

    @routes.get("/maps")
    def maps(name: str) -> Any:
        return pictures.map_picture(maps_of(name))

    @routes.get("/metabolites")
    def metabolites(name: str, organ: Literal["brain", "prostate"]) -> Any:
        return pictures.metabolite_picture(pictures.spectra_of(folder.scan(name).path).scan, organ)

    @routes.get("/export")
    def export(
        name: str,
        file: Literal["map.png", "tumor.nii.gz", "quality.nii.gz", "voxels.csv"],
        palette: Palette = "traffic",
    ) -> Response:
        with tempfile.TemporaryDirectory() as scratch:
            write_maps(maps_of(name), Path(scratch), palette, report=False)
            if not Path(scratch, file).exists():
                raise InputError(f"This study gives no {file}")
            return Response(Path(scratch, file).read_bytes(), media_type="application/octet-stream")

    return routes
