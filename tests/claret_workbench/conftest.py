from contextlib import ExitStack
from types import SimpleNamespace

import pytest

import claret_mrsi as mrsi
from tests.claret_workbench.server import SMALL, open_page, slow_server


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "März").mkdir()
    return folder


@pytest.fixture(scope="session")
def patients():
    return [mrsi.simulate_patient(seed=[0, number], **SMALL) for number in range(1, 6)]


@pytest.fixture
def bench(browser, folder):
    """`bench.open()` gives another tab on the folder. No tab may have had a fault at the end."""
    with ExitStack() as stack:
        pages = []

        def open_tab(**options):
            bench.server = bench.server or stack.enter_context(slow_server(folder))
            pages.append(open_page(browser, bench.server, **options))
            stack.callback(pages[-1].context.close)
            return pages[-1]

        bench = SimpleNamespace(open=open_tab, server=None)
        yield bench
        assert not [fault for page in pages for fault in page.faults]
