import threading

import pytest

from nervura.lab.server import LabServer


@pytest.fixture(scope="module")
def lab_url():
    server = LabServer()
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    yield server.url
    server.request_shutdown()
    thread.join()
