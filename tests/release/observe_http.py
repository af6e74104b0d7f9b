"""What the web server offers under /api: each route's status and the keys of its answer."""

import re

import httpx2

from tests.release import sample
from tests.release.frozen import keys_of

REQUESTS = (
    "GET /api/notes",
    "GET /api/notes?tag=safety",
    "GET /api/notes/overview",
    "GET /api/notes/absent",
    "GET /api/search?q=kiln",
    "GET /api/graph",
    "GET /api/tags",
    "POST /api/reindex",
)
SERVERS = ("vault web --allow-write", "claude-code-vault serve")


def _address(process):
    for line in process.stderr:
        if found := re.search(r"http://127\.0\.0\.1:\d+", line):
            return found[0]
    raise AssertionError("The server ended without saying where it listens.")


def routes(product):
    product.write(sample.PROJECT)
    product.output("vault index vault")
    found = {}
    for server in SERVERS:
        with (
            product.started(f"{server} --port 0") as process,
            httpx2.Client(base_url=_address(process), trust_env=False, timeout=300) as client,
        ):
            for request in REQUESTS:
                answer = client.request(*request.split())
                found[f"{server}: {request}"] = {
                    "status": answer.status_code,
                    **keys_of(answer.json()),
                }
    return found
