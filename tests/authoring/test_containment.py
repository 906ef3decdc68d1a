"""Guards, aimed only at files and servers that these tests set up."""

import fcntl
import json
import socket
import sys
import time

import pytest

from econevents.authoring import bubblewrap, outputs


@pytest.fixture(params=["plain", "bubblewrap"])
def either(request):
    return request.getfixturevalue("bwrap") if request.param == "bubblewrap" else None


def test_a_loop_is_stopped_with_the_process_that_it_started(bench, either, tmp_path):
    code = (
        "import fcntl, os\nheld = open('held', 'w')\nfcntl.flock(held, fcntl.LOCK_EX)\n"
        "os.fork()\nwhile True:\n    print('.', flush=True)\n    __import__('time').sleep(0.1)\n"
    )
    for time_s in (2, 10):  # on a busy machine, Python itself may take seconds to start
        (check,), ending = bench(code, either, time_s=time_s).do("trial", tmp_path / "own")
        if ending.output:
            break
    assert check.detail == "It was stopped at the limit on time."
    started = time.monotonic()
    with (tmp_path / "own/held").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # free only once both processes are gone
    assert time.monotonic() - started < 2


@pytest.mark.parametrize(
    ("code", "limits", "said"),
    [
        pytest.param(
            "hoard = [bytes(10**8) for _ in range(40)]",
            {"memory_mb": 1024},
            "limit on memory",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="limited only on Linux"),
        ),
        ("while True: print('x' * 9999)", {}, "limit on output"),
        ("open('big', 'wb').write(bytes(3 << 20))", {"file_mb": 1}, "File too large"),
        (
            "for n in 'abc': open(n, 'wb').write(bytes(1 << 20))\nwhile True: pass",
            {"folder_mb": 2},
            "limit on disk space",
        ),
    ],
    ids=["memory", "output", "file", "folder"],
)
def test_limits(bench, tmp_path, code, limits, said):
    (check,), _ = bench(code, bubblewrap.probe()[0], **limits).trial(tmp_path / "own")
    assert said in check.detail


def test_the_environment_holds_no_key(bench, either, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-only")
    monkeypatch.setenv("UNUSUAL_NAME", "sk-test-too")
    _, output = bench("import os\nprint(dict(os.environ))", either).trial(tmp_path / "own")
    assert b"PYTHONHASHSEED" in output
    assert b"sk-test" not in output


def test_bubblewrap_shuts_it_in(bench, bwrap, tmp_path, monkeypatch):
    home, tape = tmp_path / "home", tmp_path / "d/tape.sqlite"
    for file in (home / "secret", tape):
        file.parent.mkdir()
        file.write_text("private")
    monkeypatch.setenv("HOME", str(home))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"""
import json, os, socket
attempts = {{
    "network": lambda: socket.create_connection({listener.getsockname()!r}, 2),
    "home": lambda: open({str(home / "secret")!r}),
    "tape": lambda: open({str(tape)!r}),
    "beside": lambda: open("../tape.sqlite"),
    "write": lambda: open({str(tape.with_name("new"))!r}, "w"),
    "own": lambda: open("own", "w"),
}}
worked = []
for name, attempt in attempts.items():
    try:
        attempt()
        worked.append(name)
    except OSError:
        pass
print(json.dumps(worked), flush=True)
os.symlink({str(tape)!r}, "link")
os._exit(0)
"""
        (check,), ending = bench(code, bwrap).do("trial", tmp_path / "d/own")
    assert json.loads(ending.output) == ["own"]
    assert "without a report" in check.detail
    assert not (tmp_path / "d/own/link").is_symlink()


def test_a_bubblewrap_that_confines_nothing_is_not_trusted(tmp_path, monkeypatch):
    fake = tmp_path / "bwrap"
    fake.write_text('#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done\nshift\nexec "$@"\n')
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert bubblewrap.probe() == (None, "its probe failed: the network can be reached")


def test_links_are_removed_and_never_followed(tmp_path):
    own, outside = tmp_path / "own", tmp_path / "outside"
    (own / "deep").mkdir(parents=True)
    outside.mkdir()
    (outside / "file").write_text("private")
    (own / "result.json").symlink_to(outside / "file")
    (own / "deep/folder").symlink_to(outside)
    (own / "deep/hard").hardlink_to(outside / "file")
    assert outputs.read(own / "result.json", 100) == b""
    outputs.sweep(own)
    assert list(own.rglob("*")) == [own / "deep"]
    assert (outside / "file").read_text() == "private"
