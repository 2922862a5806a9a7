import http.client
import json
import mimetypes
from urllib.parse import quote, urlsplit

import pytest

import claret_mrsi as mrsi
from tests.claret_workbench.server import slow_server


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A cohort with links to files beside it, and a way to ask its server."""
    outside = tmp_path_factory.mktemp("guards")
    (folder := outside / "cohort").mkdir()
    patient = mrsi.simulate_patient(grid=(4, 4, 1), points=128)
    for place, name in ((outside, "sub-0"), (folder, "sub-1"), (folder, "sub-2")):
        mrsi.write_patient(patient, place, name)
    for name in ("sub-3_mrsi.nii.gz", "sub-2_mrsi.labels.csv", "sub-1_T2w.nii.gz"):
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(outside / f"sub-0{name[5:]}")
    with slow_server(folder, 0) as server:
        address = urlsplit(server.address)
        assert address.hostname == "127.0.0.1"

        def ask(path, body=None, **headers):
            connection = http.client.HTTPConnection(address.netloc, timeout=120)
            path = path.replace("TOKEN", address.query.removeprefix("token="))
            headers = {"Content-Type": "application/json", **headers}
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

        yield ask


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/", {}),
        ("/?token=wrong", {}),
        ("/?token=%C3%A4", {}),
        ("/api/state", {}),
        ("/wrong/main.js", {}),
        ("/?token=TOKEN", {"Host": "example.org"}),
        ("/TOKEN/api/state", {"Origin": "http://example.org"}),
        ("/TOKEN/api/state", {"Origin": "null"}),
    ],
)
def test_a_wrong_token_host_or_origin_is_refused(site, path, headers):
    assert site("/?token=TOKEN")[0] == site("/TOKEN/api/state")[0] == 200
    assert site(path, **headers)[0] == 403


def test_nothing_outside_the_folder_is_served_or_written(site):
    for name in ("../sub-0_mrsi", "sub-2_mrsi", "sub-3_mrsi"):
        edit = {"voxel": [0, 0, 0], "before": ["", "", ""], "after": ["good", "", ""]}
        assert site(f"/TOKEN/api/scan?organ=brain&name={quote(name)}")[0] == 400
        assert site(f"/TOKEN/api/labels?name={quote(name)}", [edit])[0] == 400
    assert json.loads(site("/TOKEN/api/slice?organ=brain&name=sub-1_mrsi&z=0")[1])["gray"] is None
    assert site("/TOKEN/../app.py")[0] == site("/TOKEN/%2e%2e/app.py")[0] == 404
    scans = json.loads(site("/TOKEN/api/state")[1])["shared"]["scans"]
    assert ["outside" in scan.get("problem", "") for scan in scans] == [False, True, True]


@pytest.mark.parametrize(
    ("voxel", "quality"), [([4, 0, 0], "good"), ([-1, 0, 0], "good"), ([0, 0, 0], "fine")]
)
def test_a_bad_label_changes_nothing(site, voxel, quality):
    route, state = (f"/TOKEN/api/{each}?name=sub-1_mrsi" for each in ("labels", "state"))
    before = site(state)[1]
    rows = json.loads(before)["labels"]["rows"]
    shown = next((label for place, label in rows if place == voxel), ["", "", ""])
    assert site(route, [{"voxel": voxel, "before": shown, "after": [quality, "", ""]}])[0] == 400
    assert site(state)[1] == before


def test_scripts_are_scripts_whatever_the_system_calls_them(folder, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    with slow_server(folder, 0) as server:
        address = server.address.replace("?token=", "") + "/vendor/preact.js"
        connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=120)
        connection.request("GET", urlsplit(address).path)
        assert connection.getresponse().headers.get_content_type() == "text/javascript"
        connection.close()
