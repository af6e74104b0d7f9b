"""One run of one of the four search tools, before a budget or a terminal shapes it."""

from collections.abc import Iterator, Mapping
from typing import Any

from fieldvault.schemas.tools import notes as tools
from fieldvault.schemas.tools.tool import Tool
from fieldvault.serve.notes.links import link_index, written_targets
from fieldvault.serve.notes.neighbours import neighbours
from fieldvault.serve.notes.note import passage_in_row
from fieldvault.serve.notes.search import Hit, Search, by_keyword, by_meaning, coverage
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.snapshot.reader import Vault

Item = dict[str, Any]


class Answer:
    def __init__(self, vault: Vault, tool: Tool, given: Mapping[str, Any]) -> None:
        """`given` holds every argument of the tool, checked."""
        self._tool, self._given = tool, given
        self.snapshot = vault.snapshot()
        filters = {name: given.get(name) for name in ("folder", "tag", "after", "before")}
        scope = Scope(**filters, include_deprecated=given["includeDeprecated"])
        search = Search(given["query"], scope, given["limit"], given["staleWeight"])
        if tool is tools.SEARCH:
            self.found = by_keyword(self.snapshot, search)
        else:
            per_note = tool is tools.SEMANTIC_SEARCH
            self.found = by_meaning(
                vault, self.snapshot, search, hyde=given["hyde"], per_note=per_note
            )

    @property
    def remarks(self) -> Item:
        """Keys that a reply has only when the search did not go as asked."""
        fell_back = self.found.by_keyword and self._tool is not tools.SEARCH
        stated = {"mode": "keyword" if fell_back else None, "notice": self.found.notice}
        return {key: value for key, value in stated.items() if value}

    def items(self) -> Iterator[Item]:
        if self._tool is tools.SEARCH:
            return map(self._keyword_item, self.found.hits)
        if self._tool is tools.SEMANTIC_SEARCH:
            return map(self._note_item, self.found.hits)
        return map(self._chunk_item, self.found.hits)

    def neighbours(self, hits_shown: int, room: int) -> tuple[list[Item], bool]:
        anchors = {hit.note.row: hit.note for hit in self.found.hits[:hits_shown]}
        return neighbours(self.snapshot, list(anchors.values()), self._given["depth"], room)

    def log_entry(self, reply: Item) -> Item:
        hits, query = self.found.hits, self._given["query"]
        options = {name: value for name, value in self._given.items() if value is not None}
        del options["query"]
        if "results" in reply:
            options["truncated"] = reply["truncated"]
        entry = {
            "tool": self._tool.name,
            "query": query,
            "resultCount": len(hits),
            "topScore": hits[0].score if hits else None,
            "options": options,
        }
        if hits and self.found.by_keyword:
            entry["coverage"] = coverage(self.snapshot, query, hits[0].note)
        return entry

    def _keyword_item(self, hit: Hit) -> Item:
        return hit.note.described() | {"relevance": hit.score, "wordCount": hit.note.word_count}

    def _note_item(self, hit: Hit) -> Item:
        heading = passage_in_row(self.snapshot, hit.note, hit.chunk).heading
        return hit.note.described() | {"similarity": hit.score, "bestChunkHeading": heading}

    def _chunk_item(self, hit: Hit) -> Item:
        passage = passage_in_row(self.snapshot, hit.note, hit.chunk)
        within = link_index(self.snapshot).where(
            "l.document = ? AND l.start >= ? AND l.start < ?",
            hit.note.row,
            passage.start,
            passage.end,
        )
        return {
            "noteId": hit.note.id,
            "title": hit.note.title,
            "status": hit.note.status,
            "headingPath": passage.headings,
            "chunkIdx": passage.position,
            "line": passage.line,
            "text": passage.text,
            "links": written_targets(list(within)),
            "similarity": hit.score,
        }
