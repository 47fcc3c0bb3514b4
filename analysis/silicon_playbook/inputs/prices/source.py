"""A price file, whose JSON may come in pages or be too large to hold."""

import io
from collections.abc import Iterator
from typing import Any

from silicon_playbook.inputs.documents import DataFile
from silicon_playbook.inputs.streams import StreamedFile
from silicon_playbook.inputs.tables.row import cell_text

MAX_JSON_DEPTH = 1_000


class PriceFile(DataFile):
    def listed(self, key: str) -> Iterator[Any]:
        """The items under that key of each page, in any letter case, or those of a bare list."""
        for document in self.documents:
            if isinstance(document, dict):
                lists = (value for name, value in document.items() if name.lower() == key.lower())
                document = next(lists, [document])
            if not isinstance(document, list):
                raise self.error(f"expected a list of {key}")
            yield from document

    def continues(self, key: str) -> bool:
        """Whether the last page points to another."""
        last = self.documents[-1]
        return isinstance(last, dict) and any(value for name, value in last.items() if name.lower() == key.lower())

    def members(self, *paths: str) -> Iterator[tuple[str, str, Any]]:
        """Path, key and value of each member of the objects at those paths, in bounded memory."""
        import ijson

        for done, path in enumerate(paths):

            def report(_: object, share: float, done: int = done) -> None:
                if self.progress:
                    self.progress(self.path, (done + share) / len(paths))

            try:
                with StreamedFile(self.path, report).text() as file:
                    for key, value in ijson.kvitems(_Utf8(file), path, buf_size=16_384):
                        yield path, key, value
            except ijson.JSONError as error:
                cause = cell_text(str(error).splitlines()[0])[:100]
                raise self.error(f"is not valid JSON ({cause}); was the download cut short?") from None


class _Utf8:
    """Feeds the streaming parser, whose memory grows with the square of the depth."""

    def __init__(self, file: io.TextIOWrapper) -> None:
        self._file, self._depth = file, 0

    def read(self, size: int) -> bytes:
        piece = self._file.read(size).encode("utf-8")
        self._depth += piece.count(b"{") + piece.count(b"[") - piece.count(b"}") - piece.count(b"]")
        if self._depth > MAX_JSON_DEPTH:
            raise ValueError("is nested too deeply to be a price file")
        return piece
