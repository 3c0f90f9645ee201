"""What a step hands on: rows for the result tables, and arrays for the figures."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from climweigh.core.types import Row

if TYPE_CHECKING:
    import xarray as xr


@dataclass
class Result:
    """Named tables and named arrays. On disk: `tables.json` and one netCDF file per array."""

    tables: dict[str, list[Row]] = field(default_factory=dict)
    arrays: dict[str, "xr.Dataset"] = field(default_factory=dict)

    def add(self, table: str, *rows: Row) -> None:
        """Append rows to a table."""
        self.tables.setdefault(table, []).extend(rows)

    def rows(self, table: str, **where: object) -> list[Row]:
        """The rows of a table that have the given values."""
        return [
            row
            for row in self.tables.get(table, [])
            if all(row.get(column, "") == value for column, value in where.items())
        ]

    def note(self, text: str, *, level: Literal["warning", "info"] = "info") -> None:
        """Tell the report's reader something, in plain words."""
        self.add("notes", {"level": level, "text": text})

    def section(self, title: str, text: str = "", table: Sequence[Row] = ()) -> None:
        """Add a part to the report: a paragraph, and a table whose keys are its headers."""
        self.add("sections", {"title": title, "text": text, "table": list(table)})

    def cite(self, *references: str) -> None:
        """Name papers or data sets that a user of this result should cite."""
        self.add("citations", *({"reference": reference} for reference in references))

    def merge(self, other: "Result", **labels: object) -> None:
        """Take in another result's arrays, and its rows with these further columns."""
        for table, rows in other.tables.items():
            self.add(table, *({**row, **labels} for row in rows))
        self.arrays.update(other.arrays)

    def save(self, folder: Path) -> None:
        """Write into an existing folder."""
        text = json.dumps(self.tables, default=lambda value: value.tolist())
        (folder / "tables.json").write_text(text, encoding="utf-8")
        for name, dataset in self.arrays.items():
            cf = dataset.drop_encoding().assign_attrs(Conventions="CF-1.11")
            try:
                cf.to_netcdf(folder / f"{name}.nc", engine="netcdf4")
            except RuntimeError as error:  # how the netCDF library reports a failed write
                raise OSError(
                    f"Cannot write in {folder.parent} ({error}). Is the disk full?"
                ) from error

    @classmethod
    def load(cls, folder: Path, *, arrays: bool = True) -> "Result":
        """Read what `save` wrote."""
        tables = json.loads((folder / "tables.json").read_text(encoding="utf-8"))
        return cls(tables, dict(SavedArrays(folder)) if arrays else {})


@dataclass(frozen=True)
class SavedArrays(Mapping[str, Any]):
    """The arrays of a saved result, each read when it is asked for."""

    folder: Path

    def __getitem__(self, name: str) -> "xr.Dataset":
        import xarray as xr

        path = self.folder / f"{name}.nc"
        if not path.exists():
            raise KeyError(name)
        return xr.load_dataset(path, engine="netcdf4", decode_times=False, decode_timedelta=False)

    def __iter__(self) -> Iterator[str]:
        return (path.stem for path in sorted(self.folder.glob("*.nc")))

    def __len__(self) -> int:
        return sum(1 for _ in self)
