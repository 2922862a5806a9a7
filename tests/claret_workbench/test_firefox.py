"""The main path in Firefox, driven through Marionette, since Playwright needs its own build."""

import os
import shutil
import socket
import subprocess
import time

import pytest

import claret_mrsi as mrsi
from claret_mrsi import Label
from tests.claret_workbench.server import HOLD_MS, LAPTOP, slow_server

OFFLINE = {"network.dns.disabled": "true", "network.captive-portal-service.enabled": "false"}


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program and not os.environ.get("CI"):
        pytest.skip("Firefox is not installed")
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (profile := tmp_path / "profile").mkdir()
    choices = OFFLINE | {"marionette.port": port}
    (profile / "user.js").write_text(
        "".join(f'user_pref("{k}", {v});\n' for k, v in choices.items())
    )
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    environment = os.environ | {"HOME": str(tmp_path), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            driver = Marionette("127.0.0.1", port, startup_timeout=120)
            driver.start_session()
            driver.set_window_rect(**LAPTOP)
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def test_labeling_training_and_reading(firefox, folder, patients):
    def until(selector, text):
        script, end = "return document.querySelector(arguments[0])?.textContent", time.time() + 90
        while text not in (seen := firefox.execute_script(script, [selector]) or ""):
            assert time.time() < end, seen
            time.sleep(0.1)

    def click(selector):
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=firefox.find_element("css selector", selector))
        mouse.pointer_down().pause(HOLD_MS).pointer_up().perform()

    def type_in(text):
        firefox.actions.sequence("key", "keys").send_keys(text).perform()

    for number, patient in enumerate(patients[:4]):
        mrsi.write_patient(patient, folder, f"sub-{number}", labeled=number > 0)
    with slow_server(folder) as server:
        firefox.navigate(server.address)
        until("#voxel", "Voxel 5, 6, 1")
        type_in("gpz")
        click("#note")
        type_in("ring")
        click("#classes button:nth-child(3)")
        until("#status", "Saved")
        found = mrsi.read_labels(folder / "sub-0_mrsi.labels.csv")
        assert found == {(5, 6, 1): Label("good", "tumor", "ring")}
        click("nav button:nth-child(2)")
        until("summary", "For experts")
        click("summary")
        for name in ("pcr", "forest", "metabolite-ratio"):
            click(f"[name='{name}']")
        click("#train")
        until("#stage", "Finished")
        click("nav button:nth-child(3)")
        until("#answer", "Tumor probability")
        until("#notes", "This patient was in the training data")
        green = """const canvas = document.getElementById("anatomy");
            const context = canvas.getContext("2d");
            const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
            let count = 0;
            for (let n = 0; n < data.length; n += 4) count += data[n + 1] > data[n] + 50;
            return count / (data.length / 4);"""
        assert firefox.execute_script(green, sandbox=None) > 0.02
