"""A question about the runs of some period, such as "what did I run on 21 September?"."""

import re
from collections.abc import Collection
from datetime import date, datetime
from typing import Any, NamedTuple

from fieldvault.serve.history.runs import newest_runs
from fieldvault.serve.search.keyword.query import has_token, is_stop_word, split_words
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.snapshot import Snapshot

_ABOUT_RUNS = r"""(?ix) \b(?: (?:I|we|you|was|were)\ (?:run|ran|typed?|executed?)
    | what\ did\ (?:I|we|you)\ do | commands | (?:shell\ )?history )\b"""
_FIRST_YEAR = 2000


class RunsAsked(NamedTuple):
    words: str  # what else the question says, if anything
    scope: Scope
    notice: str


def runs_asked(
    question: str, snapshots: Collection[Snapshot], filters: dict[str, Any]
) -> RunsAsked | None:
    """Turn the period that such a question names into filters, if anything was run in it.

    A day with no year is the last such day on which something was run.
    """
    if not re.search(_ABOUT_RUNS, question) or filters["after"] or filters["before"]:
        return None
    from fieldvault.serve.search.periods import mention_in

    today = date.today()
    mention = mention_in(question, range(_FIRST_YEAR, today.year + 1), today)
    kinds = [kind.name for kind in Scope(**filters).kinds if kind.runs]
    if not (mention and kinds and len(mention.words) == 1):
        return None
    rest = split_words(re.sub(_ABOUT_RUNS, " ", question.replace(mention.words[0], " ")))
    words = " ".join(word for word in rest if has_token(word) and not is_stop_word(word))
    for start, end in sorted(mention.spans, reverse=True):
        first, last = (datetime.fromtimestamp(second).astimezone() for second in (start, end - 1))
        period = {"after": first.isoformat(), "before": last.isoformat()}
        scope = Scope(**{**filters, **period, "kinds": kinds})
        if any(next(newest_runs(snapshot, scope), None) for snapshot in snapshots):
            days = " to ".join(dict.fromkeys(f"{day:%Y-%m-%d}" for day in (first, last)))
            return RunsAsked(words, scope, f"These are from {days}.")
    if words:  # the period may be no more than a detail of the question
        return None
    notice = f"No run is from `{mention.words[0]}`, so the question was searched as words."
    return RunsAsked(question, Scope(**filters), notice)
