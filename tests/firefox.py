"""A stock Firefox, with the few methods of a Playwright page that a mouse and a keyboard need.

Playwright drives only its own build of Firefox, or the very newest. So this speaks WebDriver BiDi.
"""

import json
import os
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

from websockets.sync.client import connect

# With no names resolved and no proxy, it can reach nothing but the address that it is given.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
KEYS = {"Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Escape": "\ue00c", "Space": " "}
KEYS |= {f"Arrow{way}": chr(0xE012 + i) for i, way in enumerate(("Left", "Up", "Right", "Down"))}


@contextmanager
def firefox_page(program, profile):
    profile.mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile]
    log = profile / "log"
    with (
        log.open("w") as said,
        subprocess.Popen(
            [*command, "--remote-debugging-port=0"],
            env=os.environ | {"HOME": str(profile)},
            stdout=said,
            stderr=said,
        ) as process,
    ):
        try:
            while not (found := re.search(r"BiDi listening on (ws://\S+)\n", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            with connect(f"{found[1]}/session", proxy=None, max_size=None) as socket:
                yield Page(socket)
        finally:
            process.terminate()


class Page:
    def __init__(self, socket):
        self._socket, self._numbers, self.errors = socket, count(), []
        self.mouse = SimpleNamespace(move=self._move, click=self._click)
        self.keyboard = SimpleNamespace(press=self._press)
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self._send("session.subscribe", events=["log.entryAdded"], contexts=[self._context])
        size = {"width": 1280, "height": 800}
        self._send("browsingContext.setViewport", context=self._context, viewport=size)

    def _send(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(timeout=120))).get("id") != number:
            if reply.get("params", {}).get("level") == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, function, argument=None):
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        target = {"context": self._context}
        answer = self._send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def wait_for_timeout(self, ms):
        time.sleep(ms / 1000)

    def _perform(self, device, actions):
        sources = [{"type": device, "id": device, "actions": actions}]
        self._send("input.performActions", context=self._context, actions=sources)

    def _move(self, x, y):
        self._perform("pointer", [{"type": "pointerMove", "x": round(x), "y": round(y)}])

    def _click(self, x, y):
        self._move(x, y)
        self._perform("pointer", [{"type": t, "button": 0} for t in ("pointerDown", "pointerUp")])

    def _press(self, chord):
        keys = [KEYS[name] for name in chord.split("+")]
        down = [{"type": "keyDown", "value": key} for key in keys]
        self._perform("key", down + [{"type": "keyUp", "value": key} for key in keys[::-1]])
