"""Makes every error cell of an .xlsx file readable, as a missing value."""

import io
import re
import zipfile
import zlib

_ERROR_CELL = re.compile(
    rb'(?P<start><(?P<prefix>\w+:|)c\s[^<>]*\bt="e"[^<>]*(?<!/)>).*?</(?P=prefix)c>', re.DOTALL
)
_NOT_AVAILABLE = rb"\g<start><\g<prefix>v>#N/A</\g<prefix>v></\g<prefix>c>"


def with_plain_errors(data: bytes) -> bytes:
    """The workbook with #N/A for each error, since fastexcel refuses some, such as #SPILL!.

    Anything but a sound zip archive is returned as it is.
    """
    rewritten = io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(rewritten, "w") as copy:
            for name in set(source.namelist()):
                part = source.read(name)
                if name.endswith(".xml"):
                    part = _ERROR_CELL.sub(_NOT_AVAILABLE, part)
                copy.writestr(name, part)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        return data
    return rewritten.getvalue()
