"""Names that people give to scopes and skills."""

import re

# A name becomes a file's or a folder's, so it holds no dot or slash and is no device of Windows.
PORTABLE_NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)\Z)\w[\w-]{0,63}")
