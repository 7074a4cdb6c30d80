"""S3 on loopback, for tests and benchmarks of a warehouse in a bucket."""

import io
import logging
import os
import threading
from contextlib import contextmanager
from datetime import timedelta

from rankwh.engines.duck import DuckDB
from rankwh.warehouse import Warehouse
from rankwh.warehouse.writer import open_writer

SECRET = "dummy-secret-key"


class Server:
    """moto, which notes each request. It answers one at a time, so that its conditional writes are atomic."""

    def __init__(self):
        from moto.moto_server.werkzeug_app import create_backend_app

        self.requests, self.refused = [], lambda method, target: False
        self._app, self._turn = create_backend_app("s3"), threading.Lock()

    def __call__(self, environ, respond):
        request = environ["REQUEST_METHOD"], f"{environ['PATH_INFO']}?{environ['QUERY_STRING']}".rstrip("?")
        self.requests.append(request)
        # A client that stops halfway through a body must hold up no other, and must store nothing.
        body = environ["wsgi.input"].read(size := int(environ.get("CONTENT_LENGTH") or 0))
        environ["wsgi.input"] = io.BytesIO(body)
        if len(body) < size or self.refused(*request):
            respond("403 Forbidden", [("Content-Type", "application/xml")])
            return [b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"]
        with self._turn:
            return list(self._app(environ, respond))

    def besides_listings(self):
        return [(method, target) for method, target in self.requests if "list-type" not in target]


@contextmanager
def serving(patch):
    """No client has any other endpoint, or any credentials to look for. `patch` is pytest's MonkeyPatch."""
    import s3fs
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    listener = make_server("127.0.0.1", 0, server := Server(), threaded=True)
    threading.Thread(target=listener.serve_forever, args=(0.05,), daemon=True).start()
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        patch.delenv(name)
    for name, value in {
        "ENDPOINT_URL": f"http://127.0.0.1:{listener.server_port}",
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": SECRET,
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "CONFIG_FILE": os.devnull,
        "SHARED_CREDENTIALS_FILE": os.devnull,
    }.items():
        patch.setenv(f"AWS_{name}", value)
    s3fs.S3FileSystem.clear_instance_cache()
    server.files = s3fs.S3FileSystem(use_listings_cache=False, skip_instance_cache=True)
    try:
        yield server
    finally:
        s3fs.S3FileSystem.clear_instance_cache()
        listener.shutdown()


def add_history(settings, days, tables=None):
    """Copy the warehouse's first day to so many days before it."""
    with open_writer(settings) as writer, DuckDB(writer.scratch) as engine:
        warehouse = writer.warehouse
        earlier = [warehouse.days[0] - timedelta(nth + 1) for nth in range(days)]
        for table in tables or warehouse.manifest.tables:
            engine.table("first", warehouse.select(table, warehouse.days[:1]))
            for day in earlier:
                engine.write_days(
                    f"select * replace (date '{day}' as dt) from first", {day: writer.new_folder(table, day)}
                )
        writer.commit(earlier, {})
    return Warehouse(settings)
