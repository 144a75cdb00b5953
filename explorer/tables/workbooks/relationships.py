"""Resolve the parts of an .xlsx or .xlsb archive through its relationships (ECMA-376, part 2)."""

import posixpath
import zipfile
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

_MAX_METADATA_BYTES = 2**26  # Bounds the memory for a part that is parsed whole.


class Relationship(NamedTuple):
    """A link to the archive member `part`. `kind` is the last segment of its type, such as "styles"."""

    kind: str
    part: str


def read_part(archive: zipfile.ZipFile, part: str) -> bytes:
    """Return the content of a part that holds metadata."""
    with archive.open(part) as stream:
        return stream.read(_MAX_METADATA_BYTES)


def read_relationships(archive: zipfile.ZipFile, source_part: str) -> dict[str, Relationship]:
    """Return the relationships of `source_part` by ID. The archive's own have the source ""."""
    members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    directory, file_name = posixpath.split(source_part.replace("\\", "/"))
    listing = members.get(posixpath.join(directory, "_rels", f"{file_name}.rels").lower())
    relationships = {}
    for element in ElementTree.fromstring(read_part(archive, listing)) if listing else ():
        target = posixpath.normpath(posixpath.join("/", directory, element.get("Target", ""))).lstrip("/")
        if part := members.get(target.lower()) or members.get(unquote(target).lower()):
            relationships[element.get("Id", "")] = Relationship(
                posixpath.basename(element.get("Type", "")), part
            )
    return relationships


def find_related_part(archive: zipfile.ZipFile, source_part: str, kind: str) -> str | None:
    """Return the first part of this `kind` that `source_part` links to."""
    return next(
        (link.part for link in read_relationships(archive, source_part).values() if link.kind == kind), None
    )
