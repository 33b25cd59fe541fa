"""The lab's HTTP interface and its command."""

import http.client
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from support.samples import make_shops

from nervura import NervuraError
from nervura.lab.server import LabServer


def send_request(base_url, path="", body=None, **headers):
    """Send a GET, or a POST if there is a `body`, and return the status and the text."""
    url = urlsplit(base_url)
    with closing(http.client.HTTPConnection(url.netloc, timeout=120)) as connection:
        connection.request("GET" if body is None else "POST", url.path + path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def post_request(base_url, path, body):
    """POST `body`, as JSON if it is a dict, and return the parsed response."""
    _, text = send_request(base_url, path, json.dumps(body) if isinstance(body, dict) else body)
    return json.loads(text)


def test_requests_need_the_token_a_local_host_and_the_same_origin(lab_url):
    assert send_request(lab_url)[0] == 200
    assert send_request(lab_url[:-2] + "%C3%A9/")[0] == 403
    assert send_request(lab_url, Host="rebound.example")[0] == 403
    body = json.dumps({"bench": "neuron", "settings": {}})
    assert send_request(lab_url, "start", body, Origin="http://other.example")[0] == 403


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("start", "[[[", "must be a JSON object"),
        ("start", "1" * 100_001, "exceeds the limit of 100,000 bytes"),
        ("start", {"bench": ["x"]}, "bench must be one of neuron, "),
        ("start", {"bench": "grammar", "settings": {"rules": "S"}}, "Line 1"),
        ("step", {"run_id": "unknown", "step_count": 1}, "Run 'unknown' is not open"),
        ("table?name=../../x.csv", "a,b\n", "no rows"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_request_returns_an_error_message(lab_url, path, body, message):
    assert message in post_request(lab_url, path, body)["error"]


def test_step_count_is_limited_to_the_speeds_of_the_bench(lab_url):
    run_id = post_request(lab_url, "start", {"bench": "perceptron", "settings": {}})["run_id"]
    response = post_request(lab_url, "step", {"run_id": run_id, "step_count": 10**9})
    assert "speeds, [1, 10, 100], not 1000000000" in response["error"]


def test_divergence_returns_an_error_message(lab_url):
    points = [[1.5, 1.5, 0], [-1.5, 1.5, 1]]
    settings = {"model": "Adaline", "data": "drawn", "points": points, "rate": 1}
    run_id = post_request(lab_url, "start", {"bench": "perceptron", "settings": settings})["run_id"]
    responses = [
        post_request(lab_url, "step", {"run_id": run_id, "step_count": 100}) for _ in range(3)
    ]
    assert any("diverged" in response.get("error", "") for response in responses)


def test_uploaded_table_is_served_as_a_report_with_its_name_escaped(lab_url):
    response = post_request(lab_url, "table?name=<b>.csv", make_shops().write_csv().encode())
    _, html = send_request(lab_url, f"report/{response['run_id']}")
    assert "<h1>&lt;b&gt;.csv</h1>" in html
    assert "<code>--groups</code>" in html


def test_concurrent_runs_match_sequential_runs(lab_url):
    def compute_final_panels(seed):
        frame = post_request(lab_url, "start", {"bench": "organising", "settings": {"seed": seed}})
        for _ in range(5):
            frame = post_request(lab_url, "step", {"run_id": frame["run_id"], "step_count": 200})
        return frame["panels"]

    with ThreadPoolExecutor(10) as executor:
        concurrent_results = list(executor.map(compute_final_panels, range(10)))
    assert concurrent_results == [compute_final_panels(seed) for seed in range(10)]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports the conflict differently")
def test_port_in_use_raises_an_error_that_names_it(lab_url):
    port = urlsplit(lab_url).port
    with pytest.raises(NervuraError, match=f"Cannot listen on port {port}"):
        LabServer(port)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to a process")
def test_command_prints_its_url_and_exits_cleanly_on_sigint():
    with subprocess.Popen(
        [sys.executable, "-m", "nervura", "lab", "--no-browser"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A background shell ignores SIGINT, and the child process would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert send_request(process.stdout.readline().split()[-1])[0] == 200
        finally:
            process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=30)
        assert (stderr, process.returncode) == ("", 0)
