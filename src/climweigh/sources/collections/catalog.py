"""The published collections that a study can name, and how to credit them."""

from dataclasses import dataclass, field, replace

SSPS = ("ssp126", "ssp245", "ssp370", "ssp585")
RCPS = ("rcp26", "rcp45", "rcp60", "rcp85")
IGCC = "Indicators of Global Climate Change, v2025.06.11, doi:10.5281/zenodo.7883757"
ATLAS = "Iturbide et al. 2022, doi:10.1038/s41597-022-01739-y (CC BY 4.0)"
ICE = (
    "CMIP6 sea-ice area: Fox-Kemper et al. 2021 (IPCC AR6 WG1, chapter 9), "
    "doi:10.5281/zenodo.5217365; Notz and SIMIP Community 2020"
)
CHAPTER_7 = "the data of IPCC AR6 WG1, chapter 7 (Smith et al. 2021, doi:10.5281/zenodo.5211357)"
ANKIALE = "as averaged for ANKIALE (Y. Robin, github.com/yrobink/ANKIALE, GPL-3.0)"
WINTER = (
    "as averaged and regridded by Sansom, Stephenson and Bracegirdle, "
    "doi:10.1080/01621459.2020.1851696"
)
CMIP = "the World Climate Research Programme, the CMIP modelling groups and ESGF"


@dataclass(frozen=True)
class CatalogEntry:
    """One collection."""

    reader: str  #: its key in `readers.READERS`
    citation: str
    scenarios: tuple[str, ...] = ()
    options: dict[str, str] = field(default_factory=dict)  #: for the reader
    derives: bool = False  #: whether it holds the terms of `rtnt`, and not their sum
    surfaces: bool = False  #: whether it holds means over land or sea alone
    region: str = ""  #: the one region that it holds, if it holds neither the globe nor any other
    needs_scenario: bool = False  #: whether it has no file for the past alone
    blended: bool = False  #: whether its `tas` joins air over land to the sea's surface
    period_means: bool = False  #: whether it holds maps of means, which its reader can `select`


def _temperatures(name: str, citation: str, **options: str) -> CatalogEntry:
    return CatalogEntry(
        "records", f"{name}: {citation}", options={"name": name, **options}, blended=True
    )


def _indicator(name: str, units: str, citation: str, **columns: str) -> CatalogEntry:
    return CatalogEntry("indicators", citation, options={"name": name, "units": units, **columns})


def _regions(generation: str, *scenarios: str) -> CatalogEntry:
    citation = f"{generation} regional means of the IPCC AR6 Atlas: {ATLAS}; {CMIP}"
    return CatalogEntry("atlas", citation, scenarios, {"generation": generation}, surfaces=True)


def _to_2025(name: str, citation: str, product: str, first: int = 1850) -> CatalogEntry:
    credit = f"{name}: {citation}, as tabulated in xscen (Ouranos, Apache-2.0)"
    options = {"name": name, "product": product, "first": str(first)}
    return CatalogEntry("annual_records", credit, options=options, blended=True)


def _uhh(name: str, product: str) -> CatalogEntry:
    citation = (
        "UHH sea-ice area, v2019: Notz, Doerr and Kern, University of Hamburg, "
        "doi:10.25592/uhhfdm.8559 (CC BY 4.0)"
    )
    return CatalogEntry(
        "observed_ice", citation, options={"name": f"UHH {name}", "product": product}
    )


def _ecs_constraints(generation: str = "") -> CatalogEntry:
    citation = (
        "Predictors of ECS: Schlund et al. 2020, doi:10.5194/esd-11-1233-2020, as tabulated by "
        f"P. Kuma (github.com/peterkuma/forces-ecs, MIT); {CMIP}"
    )
    return CatalogEntry("ecs_constraints", citation, options={"generation": generation})


def _snow_albedo(generation: str = "") -> CatalogEntry:
    citation = (
        "Snow-albedo feedback: Hall and Qu 2006, doi:10.1029/2005GL025127; Qu and Hall 2014, "
        f"Climate Dynamics 42, 69-81 (github.com/xinqu2016/snow-albedo-feedback); {CMIP}"
    )
    return CatalogEntry("snow_albedo", citation, options={"generation": generation})


def _reanalysis(name: str, product: str, centre: str) -> CatalogEntry:
    citation = f"Winter temperature of {name} ({centre}), {WINTER}"
    options = {"name": name, "product": product}
    return CatalogEntry("winter_fields", citation, options=options, period_means=True)


CATALOG = {
    "cmip5-global": CatalogEntry(
        "cmip5",
        f"CMIP5 global means: Sansom et al. 2021, arXiv:2101.08198; {CMIP}",
        ("rcp45", "rcp85"),
    ),
    "cmip6-global": CatalogEntry(
        "cmip6",
        f"CMIP6 global means: Fredriksen et al. 2023, doi:10.1029/2023GL102916; {CMIP}",
        SSPS,
        derives=True,
    ),
    "cmip6-ice": CatalogEntry("cmip6_ice", f"{ICE}; {CMIP}", ("ssp126", "ssp585")),
    "cmip6-arctic": CatalogEntry(
        "cmip6_arctic",
        f"{ICE}; regional temperature: {ATLAS}; {CMIP}",
        ("ssp126", "ssp585"),
        {"generation": "CMIP6"},
    ),
    "cmip5-regions": _regions("CMIP5", "rcp45"),
    "cmip6-regions": _regions("CMIP6", *SSPS),
    "cmip6-europe": CatalogEntry(
        "europe", f"CMIP6 European means, {ANKIALE}; {CMIP}", SSPS, region="EU"
    ),
    "cmip5-winter": CatalogEntry(
        "winter_fields",
        f"CMIP5 winter temperature, {WINTER}; {CMIP}",
        ("rcp45",),
        period_means=True,
    ),
    "era-interim-winter": _reanalysis("ERA-Interim", "era-interim", "ECMWF"),
    "jra-25-winter": _reanalysis("JRA-25", "jra-25", "JMA and CRIEPI"),
    "merra-winter": _reanalysis("MERRA", "nasa-merra", "NASA"),
    "cfsr-winter": _reanalysis("CFSR", "ncep-cfsr", "NCEP"),
    "schlund2020": CatalogEntry(
        "sensitivities",
        f"ECS and TCR: Schlund et al. 2020, doi:10.5194/esd-11-1233-2020, from {CHAPTER_7}",
    ),
    "zelinka2020": CatalogEntry(
        "sensitivities", "ECS and feedbacks: Zelinka et al. 2020, doi:10.1029/2019GL085782"
    ),
    "ar5": CatalogEntry(
        "sensitivities", "ECS: IPCC AR5 WG1, Table 9.5, as tabulated in ESMValTool"
    ),
    "ecs-constraints-cmip5": _ecs_constraints("CMIP5"),
    "ecs-constraints-cmip6": _ecs_constraints("CMIP6"),
    "ecs-constraints-observed": _ecs_constraints(),
    "snow-albedo-cmip3": _snow_albedo("CMIP3"),
    "snow-albedo-cmip5": _snow_albedo("CMIP5"),
    "snow-albedo-observed": _snow_albedo(),
    "hadcrut4": _temperatures("HadCRUT4.6", "Morice et al. 2012, doi:10.1029/2011JD017187"),
    "hadcrut5": _temperatures("HadCRUT5.1", "Morice et al. 2021, doi:10.1029/2019JD032361"),
    "cowtan-way": _temperatures(
        "Cowtan & Way v2", f"Cowtan and Way 2014, doi:10.1002/qj.2297, from {CHAPTER_7}"
    ),
    "gistemp": _temperatures(
        "GISTEMP v4", "Lenssen et al. 2019, doi:10.1029/2018JD029522", column="J-D"
    ),
    "noaaglobaltemp": _temperatures(
        "NOAAGlobalTemp v6", "Huang et al. 2024, doi:10.25921/rzxg-p717"
    ),
    "berkeley": _temperatures(
        "Berkeley Earth", "Rohde and Hausfather 2020, doi:10.5194/essd-12-3469-2020 (CC BY-NC 4.0)"
    ),
    "hadcrut5-2025": _to_2025(
        "HadCRUT5", "Morice et al. 2021, doi:10.1029/2019JD032361", "HadCRUT5"
    ),
    "gistemp-2025": _to_2025(
        "GISTEMP v4", "Lenssen et al. 2019, doi:10.1029/2018JD029522", "GISTEMPv4", first=1880
    ),
    "noaaglobaltemp-2025": _to_2025(
        "NOAAGlobalTemp v6", "Huang et al. 2024, doi:10.25921/rzxg-p717", "NOAAGlobalTempv6"
    ),
    "berkeley-2025": _to_2025(
        "Berkeley Earth high-resolution",
        "Rohde and Hausfather 2020, doi:10.5194/essd-12-3469-2020 (CC BY-NC 4.0)",
        "Berkeley-HighRes",
    ),
    "kadow-2025": _to_2025(
        "Kadow et al.", "Kadow et al. 2020, doi:10.1038/s41561-020-0582-5, updated", "Kadow2026"
    ),
    "hadcrut5-europe": CatalogEntry(
        "europe",
        f"HadCRUT5.0.2 over Europe: Morice et al. 2021, doi:10.1029/2019JD032361, {ANKIALE}",
        options={"name": "HadCRUT5 Europe"},
        region="EU",
    ),
    "w5e5": CatalogEntry(
        "atlas",
        f"W5E5, doi:10.5880/PIK.2019.023, as regional means of the IPCC AR6 Atlas: {ATLAS}",
        options={"name": "W5E5"},
        surfaces=True,
    ),
    "uhh-osisaf": _uhh("OSI SAF", "osisaf"),
    "uhh-nsidc-nt": _uhh("NASA Team", "nsidc_nt"),
    "uhh-nsidc-bt": _uhh("Bootstrap", "nsidc_bt"),
    "nsidc-index": CatalogEntry(
        "observed_ice",
        "NSIDC Sea Ice Index v4: Fetterer et al. 2025, G02135, doi:10.7265/a98x-0f50",
        options={"name": "NSIDC Sea Ice Index"},
    ),
    "igcc-temperature": replace(
        _indicator("IGCC temperature", "K", IGCC, tas="GMST"), blended=True
    ),
    "igcc-forcing": _indicator("IGCC forcing", "W m-2", IGCC),
    "igcc-forcing-p05": _indicator("IGCC forcing, 5%", "W m-2", IGCC),
    "igcc-forcing-p95": _indicator("IGCC forcing, 95%", "W m-2", IGCC),
    "igcc-heat": _indicator("IGCC energy inventory", "ZJ", IGCC),
    "ar6-forcing": _indicator("AR6 forcing", "W m-2", f"Forcing: {CHAPTER_7}"),
    "ar6-scenario-forcing": CatalogEntry(
        "scenario_forcing",
        f"Forcing of the scenarios: {CHAPTER_7}",
        ("ssp119", *SSPS, *RCPS),
        needs_scenario=True,
    ),
    "ar6-heat": _indicator("AR6 ocean heat", "ZJ", f"Ocean heat content: {CHAPTER_7}"),
    "ar5-forcing": _indicator("AR5 forcing", "W m-2", "Forcing: IPCC AR5 WG1, Table AII.1.2"),
}
