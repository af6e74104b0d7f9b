"""One keyword ranking, for every kind of row that a snapshot holds."""

from fieldvault.serve.search.keyword.corpus import CHUNKS, COMMANDS, SCRIPTS, Corpus
from fieldvault.serve.search.keyword.filters import EVERYTHING, Where, all_of, in_documents
from fieldvault.serve.search.keyword.ranking import Match, Ranking

__all__ = [
    "CHUNKS",
    "COMMANDS",
    "EVERYTHING",
    "SCRIPTS",
    "Corpus",
    "Match",
    "Ranking",
    "Where",
    "all_of",
    "in_documents",
]
