"""Drives headless Chromium over a pipe, by its DevTools protocol. It can reach no network."""

import contextlib
import json
import os
import select
import shutil
import signal
import subprocess

PROGRAM = shutil.which("chromium-headless-shell")
FLAGS = (
    "--remote-debugging-pipe",
    "--no-sandbox",  # which root and most containers cannot have; it opens only the tests' own files
    "--no-zygote",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
)


class Browser:
    def __init__(self, process):
        self.process, self.unread, self.count, self.events, self.session = process, b"", 0, [], {}
        target = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log"):
            self.ask(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "the browser does not answer"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "the browser has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def ask(self, method, **params):
        self.count += 1
        request = {"id": self.count, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.count:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, width=1200, bypass_policy=False):
        self.ask("Page.setBypassCSP", enabled=bypass_policy)
        self.ask(
            "Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False
        )
        self.events.clear()
        self.ask("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self.receive()

    def requests(self):
        """What the open page has asked for, or was stopped from asking for, itself included."""
        urls = [request["request"]["url"] for request in self.heard("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]

    def evaluate(self, expression):
        answer = self.ask("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        return self.evaluate(
            f"Array.from(document.querySelectorAll({json.dumps(selector)}), e => {expression})"
        )

    def screenshot(self, selector):
        """The first such element as it is painted: a PNG in base64."""
        x, y, width, height = self.each(
            selector, "(r => [r.x, r.y, r.width, r.height])(e.getBoundingClientRect())"
        )[0]
        clip = {"x": x, "y": y, "width": width, "height": height, "scale": 1}
        return self.ask("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]


@contextlib.contextmanager
def launched(profile):
    # It takes commands on descriptor 3 and answers on 4.
    command = ["bash", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "bash", PROGRAM, *FLAGS]
    with subprocess.Popen(
        [*command, f"--user-data-dir={profile}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "DBUS_SYSTEM_BUS_ADDRESS": "disabled:", "DBUS_SESSION_BUS_ADDRESS": "disabled:"},
        start_new_session=True,
    ) as process:
        try:
            yield Browser(process)
        finally:
            process.stdin.close()  # which ends it
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
