"""What `word-rnn play` serves, and to whom."""

import os
import socket
import sys

import httpx
import psutil
import pytest

from tests.helpers import random_checkpoint, run_python, save, start, write
from word_rnn.play.server import MAX_REQUEST_BYTES


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("play")
    save(folder / "save", random_checkpoint())
    write(folder / "diary.txt", "private")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with start("-m", "word_rnn", "play", "--port", 0, cwd=folder) as process:
        try:
            process.address = process.stdout.readline().strip()
            assert process.address, process.stderr.read()
            yield process
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.address, trust_env=False, timeout=60) as client:
        yield client


def test_it_is_on_loopback_only(server, client):
    assert {link.laddr.ip for link in psutil.Process(server.pid).net_connections()} == {"127.0.0.1"}
    assert client.get("/", headers={"host": "example.test"}).status_code == 403


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="only root can connect as another user")
def test_another_user_of_the_machine_is_refused(server, client):
    os.seteuid(65534)
    try:
        link = socket.create_connection((client.base_url.host, client.base_url.port))
    finally:
        os.seteuid(0)
    with link:
        link.sendall(b"GET / HTTP/1.0\r\nHost: localhost\r\nX-Forwarded-For: 127.0.0.1\r\n\r\n")
        assert b" 403 " in link.recv(100)
    assert client.get("/").status_code == 200


def test_it_serves_no_other_file(folder, client):
    for path in ("diary.txt", "../answers.py", "%2e%2e/answers.py", f"/{folder}/diary.txt"):
        assert client.get(path).status_code == 404


def test_a_request_that_the_page_would_not_make_is_refused(client):
    def status(question="colours", **request):
        return client.post(question, **request).status_code

    assert client.post("colours", json={"text": "the", "label": ""}).json()["answer"][1]["text"] == "the"
    assert "up to 5,000 characters" in client.post("colours", json={"text": "the " * 1251, "label": ""}).text
    assert status(json={"text": "x" * MAX_REQUEST_BYTES}) == 413
    assert status(content=iter([b"{}"])) == 411
    assert status(content=b"{}") == 415
    assert {status(json=[]), status(json={"text": 1, "label": ""}), status(json={}), status("question", json={})} == {
        400
    }


def test_a_bad_port_is_named(folder, cli):
    command = ["play", "--save_dir", folder / "save"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in cli(*command, "--port", taken.getsockname()[1]).err
    assert "from 0 to 65,535" in cli(*command, "--port", 70_000).err


STOPPED_WHILE_ANSWERING = """
import threading, time, httpx
from word_rnn.play.server import listen

has_begun = threading.Event()

class SlowAnswers:
    def question(self, name, values):
        return lambda: [has_begun.set(), time.sleep(0.5), print("finished")]

server = listen(SlowAnswers(), 0)
address = f"http://127.0.0.1:{server.server_port}/samples"
threading.Thread(target=server.serve_forever, daemon=True).start()
threading.Thread(target=lambda: httpx.post(address, json={}, trust_env=False), daemon=True).start()
has_begun.wait()
"""


def test_python_does_not_exit_in_the_middle_of_an_answer():
    """NumPy could then hang, and Ctrl-C would not end `play`."""
    assert run_python("-c", STOPPED_WHILE_ANSWERING).stdout == "finished\n"
