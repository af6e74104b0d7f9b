"""One keyword ranking, for every kind of row that a snapshot holds."""

from fieldvault.serve.search.keyword.ranking import Match, Ranking

__all__ = ["Match", "Ranking"]
