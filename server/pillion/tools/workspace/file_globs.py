"""The `glob` of a listing or a search, as models write it."""

from collections.abc import Sequence

from pillion.core.globs import Globs, split_globs


class FileGlobs:
    """Raises ValueError for what is no glob."""

    def __init__(self, written: str, roots: Sequence[str]) -> None:
        # A name may hold a comma too.
        globs = dict.fromkeys([*split_globs(written), *[written.strip()] * (not written.lstrip().startswith("!"))])
        for root in roots:
            globs = dict.fromkeys(
                glob.replace(root, "/", 1) if glob.lstrip("!").startswith(root) else glob for glob in globs
            )
        # `app/[lang]` is more often a folder's name than a choice of letters.
        spelled = [
            *globs,
            *(glob.replace("[", "\\[").replace("]", "\\]") for glob in globs if "[" in glob and "\\[" not in glob),
        ]
        self._wanted = Globs([glob for glob in spelled if not glob.startswith("!")])
        self._unwanted = Globs([glob[1:] for glob in spelled if glob.startswith("!")])

    def matches(self, *spellings: str) -> bool:
        """Takes a file's path from the workspace folder, and from the folder that is searched."""
        if self._wanted.written and self._wanted.first_match(spellings) is None:
            return False
        return not self._unwanted.written or self._unwanted.first_match(spellings) is None
