"""Data sets as the data nodes hold them, and the choice between nodes that disagree.

A version number does not fix a data set's content: some were replaced on one node and not on the
others. So files are always those of one node, and the other nodes serve only as spare links.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from climweigh.core.errors import ClimweighError


@dataclass(frozen=True)
class Checksum:
    """A digest that hashlib can verify."""

    algorithm: str
    digest: str


@dataclass(frozen=True)
class RemoteFile:
    """A file as an index describes it. One that was published twice may have two descriptions."""

    path: Path  #: within the archive
    sizes: frozenset[int]  #: in bytes; empty if the index gives none
    checksums: frozenset[Checksum]  #: empty if the index gives none that can be verified
    links: tuple[str, ...]

    @property
    def size(self) -> int:
        """The bytes that it needs on disk, or 0 if that is unknown."""
        return max(self.sizes, default=0)

    def contradicts(self, other: "RemoteFile") -> bool:
        """Whether the two descriptions cannot be of the same bytes."""
        if self.sizes and other.sizes and not self.sizes & other.sizes:
            return True
        algorithms = {checksum.algorithm for checksum in self.checksums}
        comparable = any(checksum.algorithm in algorithms for checksum in other.checksums)
        return comparable and not self.checksums & other.checksums

    def with_spare(self, other: "RemoteFile") -> "RemoteFile":
        """Add another node's links, and its checksums if this node gives none."""
        links = tuple(dict.fromkeys(self.links + other.links))
        return replace(self, links=links, checksums=self.checksums or other.checksums)


@dataclass
class Replica:
    """One node's copy of one version of a run's variable; in CMIP5, of a whole table."""

    dataset: str  #: its name, which ends in the version
    node: str
    facets: dict[str, list[str]]  #: by the project's own names
    is_original: bool  #: whether the index says that this node published it
    stated: int  #: how many file records it has, or 0 if the index does not say
    records: set[str] = field(default_factory=set)  #: the identifiers of those that are listed
    files: dict[Path, RemoteFile] = field(default_factory=dict)

    def add(self, record: str, file: RemoteFile) -> None:
        """List a file. A second record of the same name describes the same file again."""
        self.records.add(record)
        if known := self.files.get(file.path):
            sizes, checksums = known.sizes | file.sizes, known.checksums | file.checksums
            file = replace(known.with_spare(file), sizes=sizes, checksums=checksums)
        self.files[file.path] = file


def choose(replicas: list[Replica], wanted: Iterable[Path]) -> tuple[Replica, str]:
    """Return the replica to download, with the others' links, and a note if they differ.

    Only the wanted files are compared. If one replica has them all and no other contradicts it, it
    is taken. Otherwise the original is, and without one the choice is left to the user.
    """
    wanted = set(wanted)
    held = {replica.node: wanted & replica.files.keys() for replica in replicas}
    fullest = max(replicas, key=lambda one: (len(held[one.node]), len(one.files), one.stated))
    agree = held[fullest.node] == wanted and not any(
        one.files[path].contradicts(other.files[path])
        for one in replicas
        for other in replicas
        for path in held[one.node] & held[other.node]
    )
    counts = ", ".join(f"{node} has {len(paths)} file(s)" for node, paths in sorted(held.items()))
    originals = [one for one in replicas if one.is_original and held[one.node]]
    if agree:
        chosen = fullest
        some_lack_files = any(paths != wanted for paths in held.values())
        note = f"{counts}; those of {chosen.node} are taken" if some_lack_files else ""
    elif len(originals) == 1:
        (chosen,) = originals
        note = f"its replicas differ ({counts}); the original on {chosen.node} is taken"
    else:
        raise ClimweighError(
            f"its replicas differ in their files or checksums ({counts}), and the index names no "
            "single original, so none is fetched. Ask for this run alone, and choose a node with "
            "--facet data_node=NODE, or a STAC index with --index"
        )
    files = dict(chosen.files)
    for other in replicas:
        for path in files.keys() & other.files.keys():
            # A link is safe if a checksum tests what it serves, or if no node disagrees.
            if not files[path].contradicts(other.files[path]) and (agree or files[path].checksums):
                files[path] = files[path].with_spare(other.files[path])
    return replace(chosen, files=files), note
