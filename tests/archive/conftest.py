"""Small generated netCDF files, and ways to read them as a user would."""

import cftime
import netCDF4
import numpy as np
import pytest
from pydantic import TypeAdapter

from climweigh.cli import main
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.settings import AnyDiagnostic
from climweigh.sources.settings import AnySource

UNITS = {"tas": "K", "ta": "K", "tos": "degC", "siconc": "%", "sic": "%", "pr": "kg m-2 s-1"}
UNITS |= {"sftlf": "%", "areacella": "m2", "areacello": "m2"}
LAT, LON = np.arange(-75.0, 90, 30), np.arange(30.0, 360, 60)


def write_file(
    path,
    values=288.0,
    *,
    variable="tas",
    units=None,
    start=(2000, 1),
    months=12,
    calendar="noleap",
    origin="1850-01-01",
    lat=LAT,
    lon=LON,
    corners=None,
    dtype="f8",
    attrs=None,
    edit=None,
    fill=1e20,
    **options,
):
    """`values` may be a function of (years since 0, lat, lon). `months=0` makes a fixed field."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lat, lon = np.asarray(lat, float), np.asarray(lon, float)
    regular = lat.ndim == 1 and corners is None
    y, x = np.meshgrid(lat, lon, indexing="ij") if regular else (lat, lon)
    dims = ("lat", "lon") if regular else ("j", "i")[-lat.ndim :]
    number = 12 * start[0] + start[1] - 1 + np.arange(months + 1)
    if callable(values):
        values = values(((number[:-1] + 0.5) / 12).reshape(-1, *[1] * y.ndim), y, x)
    with netCDF4.Dataset(path, "w", format=options.pop("format", "NETCDF4")) as file:
        file.setncatts(attrs or {})
        for name, size in (("bnds", 2), *zip(dims, y.shape, strict=True)):
            file.createDimension(name, size)
        for i, (name, centres, unit) in enumerate([("lat", lat, "north"), ("lon", lon, "east")]):
            axis = file.createVariable(name, "f8", name if regular else dims)
            axis[:], axis.units = centres, f"degrees_{unit}"
            if corners is not None:
                if not i:
                    file.createDimension("corner", corners[0].shape[-1])
                file.createVariable(f"{name}_bnds", "f8", (*dims, "corner"))[:] = corners[i]
        if months:
            file.createDimension("time", None)
            dates = [cftime.datetime(m // 12, m % 12 + 1, 1, calendar=calendar) for m in number]
            edges = cftime.date2num(dates, f"days since {origin}", calendar)
            time = file.createVariable("time", "f8", "time")
            time.setncatts({"units": f"days since {origin}", "calendar": calendar})
            time[:], time.bounds = (edges[1:] + edges[:-1]) / 2, "time_bnds"
            file.createVariable("time_bnds", "f8", ("time", "bnds"))[:] = np.c_[
                edges[:-1], edges[1:]
            ]
            dims = ("time", *dims)
        data = file.createVariable(variable, dtype, dims, fill_value=fill, **options)
        data.set_auto_mask(False)
        data.units = UNITS.get(variable, "W m-2") if units is None else units
        data[:] = np.broadcast_to(values, (months, *y.shape) if months else y.shape)
        if edit:
            edit(file)
    return path


@pytest.fixture
def write(tmp_path):
    """Writes a file by its name in the test's folder."""
    return lambda name, *values, **options: write_file(tmp_path / name, *values, **options)


@pytest.fixture
def cmip(tmp_path):
    """Writes a CMIP6 file into `archive/`. A member without an f index makes it CMIP5."""

    def add(model="A", years=(2000, 2009), values=288.0, **options):
        experiment, member = (
            options.pop("experiment", "historical"),
            options.pop("member", "r1i1p1f1"),
        )
        table, grid = (
            options.pop("table", "Amon"),
            f"_{options.pop('grid', 'gn')}" * ("f" in member),
        )
        span = f"_{years[0]:04}01-{years[1]:04}12" if years else ""
        name = (
            f"{options.get('variable', 'tas')}_{table}_{model}_{experiment}_{member}{grid}{span}.nc"
        )
        timing = {"start": (years[0], 1), "months": 12 * (years[1] - years[0] + 1)} if years else {}
        path = tmp_path / "archive" / options.pop("folder", "") / name
        return write_file(path, values, **{"months": 0} | timing | options)

    return add


@pytest.fixture
def diagnosed(tmp_path):
    """A diagnostic of `archive/`, or of another source."""
    source_of, diagnostic_of = (
        TypeAdapter(one).validate_python for one in (AnySource, AnyDiagnostic)
    )

    def run(source=None, masks=(), **diagnostic):
        source = source or {}
        source = source if "path" in source else {"archive": tmp_path / "archive"} | source
        settings = diagnostic_of({"statistic": "mean"} | diagnostic)
        return diagnose_source(source_of(source), settings, [source_of(one) for one in masks])

    return run


@pytest.fixture
def series(capsys):
    """The values by time and the notes that `climweigh series` prints."""

    def run(*arguments):
        named = [] if "--variable" in arguments else ["--variable", "tas"]
        status = main(["series", *map(str, arguments), *named, "--csv"])
        out, notes = capsys.readouterr()
        assert status == 0, notes
        header, *rows = (line.split(",") for line in out.splitlines())
        assert header == ["time", "value"]
        return {time: float(value or "nan") for time, value in rows}, notes

    return run


@pytest.fixture
def refusal(capsys):
    """The message with which `climweigh series` refuses."""

    def run(*arguments):
        named = [] if "--variable" in arguments else ["--variable", "tas"]
        status = main(["series", *map(str, arguments), *named])
        out, message = capsys.readouterr()
        assert (status, out) == (1, "")
        return message

    return run
