"""The lines of an Actions log that say what else is worth asking GitHub for."""

import re

_UPLOADED = re.compile(rb"successfully uploaded[^\n]{0,40}Artifact ID (?:is )?(\d{1,18})\D")
_EXIT_CODE = b"Z ##[error]Process completed with exit code "  # straight after the line's timestamp
_OVERLAP = 120  # bytes, for a line that two chunks share


class LogSpotter:
    def __init__(self) -> None:
        self.artifacts: set[int] = set()  # that the job uploaded
        self.has_exit_code = False
        self._tail = b""

    def feed(self, chunk: bytes) -> None:
        for text in (self._tail + chunk[:_OVERLAP], chunk):
            if b"Artifact ID " in text:
                self.artifacts.update(map(int, _UPLOADED.findall(text)))
            self.has_exit_code = self.has_exit_code or _EXIT_CODE in text
        self._tail = (self._tail + chunk[-_OVERLAP:])[-_OVERLAP:]
