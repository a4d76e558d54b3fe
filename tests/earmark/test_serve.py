import os
import signal
import urllib.request
from pathlib import Path

from tests import servers
from tests.install import Install


def children(process):
    return set(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())


def test_a_dead_web_process_is_replaced_and_none_outlives_its_parent(tmp_path):
    port, browser = (
        servers.free_port(),
        urllib.request.build_opener(urllib.request.ProxyHandler({})),
    )
    with Install(tmp_path).running("serve", "--port", port, "--processes", 2) as server:
        address = server.stdout.readline().strip()
        servers.wait_for(lambda: len(children(server)) == 3)  # one cuts clips
        first = children(server)
        for pid in first:
            os.kill(int(pid), signal.SIGKILL)
        servers.wait_for(lambda: len(children(server) - first) == 3)
        with browser.open(f"{address}/sign-in/") as reply:
            assert b"<form" in reply.read()
    servers.wait_for(lambda: not servers.listening(port), 30)
