"""A relay in front of PostgreSQL that counts round trips: the times that a client speaks after the server has."""

from __future__ import annotations

import select
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from service import Recuse


@contextmanager
def counting_relay(recuse: Recuse) -> Iterator[tuple[Recuse, Callable[[], int]]]:
    """The same deployment by way of the relay, and a function that gives the round trips so far."""
    url = recuse.environment["DATABASE_URL"]
    address = urlsplit(url)
    trips: list[None] = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection((address.hostname, address.port or 5432)) as server:
                last_speaker = server
                while True:
                    speaker = select.select([self.request, server], [], [])[0][0]
                    if not (data := speaker.recv(1 << 16)):
                        return
                    if speaker is self.request and last_speaker is server:
                        trips.append(None)
                    (server if speaker is self.request else self.request).sendall(data)
                    last_speaker = speaker

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever).start()
        try:
            relayed = url.replace(f"{address.hostname}:{address.port}", f"127.0.0.1:{relay.server_address[1]}")
            yield Recuse(recuse.binary, recuse.folder, relayed), trips.__len__
        finally:
            relay.shutdown()
