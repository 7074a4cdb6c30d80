"""Logs in an S3 bucket that moto simulates on loopback, in a process of its own."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import s3fs

BUCKET = "logs"


@contextmanager
def serving(folder: Path) -> Iterator[list[str]]:
    """Upload a folder's impressions and events. Yields the words that run a command against that bucket."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not _is_listening(port):
                time.sleep(0.1)
            files = s3fs.S3FileSystem(key="dummy", secret="dummy", endpoint_url=address)
            files.call_s3("create_bucket", Bucket=BUCKET)
            for name in ("impressions", "events"):
                files.put(str(folder / name), f"{BUCKET}/{name}", recursive=True)
            keys = ["AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy", "AWS_EC2_METADATA_DISABLED=true"]
            yield ["env", f"AWS_ENDPOINT_URL={address}", "no_proxy=127.0.0.1", *keys]
        finally:
            server.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
