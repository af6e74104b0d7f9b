"""HyDE: ask a language model what the answer might say, and search for that as well."""

from typing import NamedTuple

from fieldvault.schemas.environment import variable
from fieldvault.schemas.settings import Settings
from fieldvault.serve.search.semantic.services import ServiceFailed, post_json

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
    """Return a guess at the answer, or why there is none. Only the redacted query is sent."""
    key = variable("ANTHROPIC_API_KEY").strip()
    if not key:
        return _failed("ANTHROPIC_API_KEY is not set")
    from concurrent.futures import Future
    from threading import Thread

    from fieldvault.guard.detect import detector_for

    redacted = detector_for(settings).redact(query)
    model = settings.values["hyde.model"]
    reply: Future[Hypothesis] = Future()
    # A socket's timeout restarts with each byte and skips name lookup, so the deadline is here.
    Thread(target=lambda: reply.set_result(_ask(key, model, redacted)), daemon=True).start()
    try:
        return reply.result(TIMEOUT_SECONDS)
    except TimeoutError:
        return _failed(f"no reply within {TIMEOUT_SECONDS:g} seconds")


def _ask(key: str, model: str, query: str) -> Hypothesis:
    base = variable("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
    request = {
        "model": model,
        "max_tokens": MAX_TOKENS,
        "system": _INSTRUCTION,
        "messages": [{"role": "user", "content": query}],
    }
    headers = {"x-api-key": key, "anthropic-version": "2023-06-01"}
    try:
        url = f"{base.rstrip('/')}/v1/messages"
        reply = post_json(url, headers, request, timeout=2 * TIMEOUT_SECONDS)
        text = " ".join(block.get("text", "") for block in reply["content"]).strip()
    except ServiceFailed as failure:
        return _failed(failure.message)
    except (LookupError, TypeError, AttributeError):
        return _failed("the reply could not be read")
    return Hypothesis(text) if text else _failed("the reply was empty")


def _failed(reason: str) -> Hypothesis:
    return Hypothesis("", f"HyDE was skipped, and the query searched alone: {reason}.")
