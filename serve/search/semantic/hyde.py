"""HyDE: ask a language model what the answer might say, and search for that as well."""

import os
from typing import NamedTuple

from fieldvault.schemas.settings import Settings

MODEL = "claude-haiku-4-5-20251001"
MAX_TOKENS = 200
TIMEOUT_SECONDS = 8.0
_INSTRUCTION = (
    "Write two or three sentences of engineering documentation that answer the user's question. "
    "Reply with those sentences alone."
)


class Hypothesis(NamedTuple):
    text: str  # "" after a failure
    notice: str | None = None  # why the query is searched alone


def hypothesise(settings: Settings, query: str) -> Hypothesis:
    """The one place where a search leaves this machine. Only the redacted query is sent."""
    key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
    if not key:
        return _failed("ANTHROPIC_API_KEY is not set")
    from concurrent.futures import Future
    from threading import Thread

    from fieldvault.guard.detect import detector_for

    redacted = detector_for(settings).redact(query)
    reply: Future[Hypothesis] = Future()
    # A socket's timeout restarts with each byte and skips name lookup, so the deadline is here.
    Thread(target=lambda: reply.set_result(_ask(key, redacted)), daemon=True).start()
    try:
        return reply.result(TIMEOUT_SECONDS)
    except TimeoutError:
        return _failed(f"no reply within {TIMEOUT_SECONDS:g} seconds")


def _ask(key: str, query: str) -> Hypothesis:
    import httpx2

    base = os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
    try:
        response = httpx2.post(
            f"{base.rstrip('/')}/v1/messages",
            headers={"x-api-key": key, "anthropic-version": "2023-06-01"},
            json={
                "model": MODEL,
                "max_tokens": MAX_TOKENS,
                "system": _INSTRUCTION,
                "messages": [{"role": "user", "content": query}],
            },
            timeout=2 * TIMEOUT_SECONDS,
        )
        if not response.is_success:
            return _failed(f"the service answered {response.status_code}")
        text = " ".join(block.get("text", "") for block in response.json()["content"]).strip()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return _failed(f"the request failed ({type(error).__name__})")  # its text may hold the key
    except (ValueError, LookupError, TypeError, AttributeError):
        return _failed("the reply could not be read")
    return Hypothesis(text) if text else _failed("the reply was empty")


def _failed(reason: str) -> Hypothesis:
    return Hypothesis("", f"HyDE was skipped, and the query searched alone: {reason}.")
