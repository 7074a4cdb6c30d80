"""The seconds that each kind of page takes on first load, and the most of them. The argument is a settings file.

Pages share their slow parts, so each is asked of a server that has just started. Those of LINKED
are the first that the overview links to; logs without such a link have no figure for it.
"""

import html
import re
import subprocess
import sys
import time
from urllib.request import ProxyHandler, build_opener

LINKED = {"segment": r"/\?[^\"]*\bsegment=", "query": r"/\?[^\"]*\bquery=", "list": r"/list\?"}
LINKED |= {"queries": "/queries", "item": r"/item\?"}
FIXED = ("compare", "items", "retention", "health", "week", "report")


def first_load(address):
    command = [sys.executable, "-m", "rankwh", "serve", "--port", "0", "--config", sys.argv[1]]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            while not (ready := re.search(r"http://127\.0\.0\.1:\d+", said)):
                said += server.stderr.readline() or sys.exit(said)
            start = time.perf_counter()
            with build_opener(ProxyHandler({})).open(ready[0] + address) as response:
                page = response.read().decode()
            return round(time.perf_counter() - start, 3), page
        finally:
            server.terminate()


seconds = {}
seconds["overview"], overview = first_load("/")
for kind, start in LINKED.items():
    if link := re.search(f'href="({start}[^"]*)"', overview):
        seconds[kind], _ = first_load(html.unescape(link[1]))
for kind in FIXED:
    seconds[kind], _ = first_load(f"/{kind}")
for kind, each in (seconds | {"seconds": max(seconds.values())}).items():
    print(kind, each)
