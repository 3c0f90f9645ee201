"""The papers that climweigh's methods and data cite, by the authors and year that a citation gives.

Each DOI is one that a published reference list gives. A paper without one here takes its
citation's, if that has any.
"""

from typing import NamedTuple


class Work(NamedTuple):
    """A paper in a journal."""

    title: str
    journal: str
    volume: str = ""
    doi: str = ""
    recalled: str = ""  #: which of these are from a language model's memory, unchecked


BAMS = "Bulletin of the American Meteorological Society"
ESD = "Earth System Dynamics"
ESSD = "Earth System Science Data"
GRL = "Geophysical Research Letters"
JGR = "Journal of Geophysical Research: Atmospheres"

WORKS = {
    "Annan and Hargreaves 2006": Work(
        "Using multiple observationally-based constraints to estimate climate sensitivity",
        GRL,
        "33",
    ),
    "Annan and Hargreaves 2020": Work(
        "Bayesian deconstruction of climate sensitivity estimates using simple models: implicit "
        "priors and the confusion of the inverse",
        ESD,
        "11",
    ),
    "Annan, Hargreaves, Mauritsen and Stevens 2020": Work(
        "What could we learn about climate sensitivity from variability in the surface "
        "temperature record?",
        ESD,
        "11",
        recalled="title",
    ),
    "Bowman, Cressie, Qu and Hall 2018": Work(
        "A hierarchical statistical framework for emergent constraints: application to "
        "snow-albedo feedback",
        GRL,
        "45",
        recalled="title",
    ),
    "Cowtan and Way 2014": Work(
        "Coverage bias in the HadCRUT4 temperature series and its impact on recent temperature "
        "trends",
        "Quarterly Journal of the Royal Meteorological Society",
        "140",
        doi="10.1002/qj.2297",
    ),
    "Cox, Huntingford and Williamson 2018": Work(
        "Emergent constraint on equilibrium climate sensitivity from global temperature "
        "variability",
        "Nature",
        "553",
        doi="10.1038/nature25450",
    ),
    "Forest et al. 2006": Work(
        "Estimated PDFs of climate system properties including natural and anthropogenic forcings",
        GRL,
        recalled="title",
    ),
    "Frame et al. 2005": Work(
        "Constraining climate forecasts: the role of prior assumptions", GRL, "32"
    ),
    "Fredriksen et al. 2023": Work(
        "21st century scenario forcing increases more for CMIP6 than CMIP5 models",
        GRL,
        recalled="title and journal",
    ),
    "Gregory et al. 2004": Work(
        "A new method for diagnosing radiative forcing and climate sensitivity",
        GRL,
        "31",
        doi="10.1029/2003GL018747",
    ),
    "Hall and Qu 2006": Work(
        "Using the current seasonal cycle to constrain snow albedo feedback in future climate "
        "change",
        GRL,
        "33",
        doi="10.1029/2005GL025127",
    ),
    "Hargreaves, Annan, Yoshimori and Abe-Ouchi 2012": Work(
        "Can the Last Glacial Maximum constrain climate sensitivity?", GRL, recalled="title"
    ),
    "Hawkins and Sutton 2009": Work(
        "The potential to narrow uncertainty in regional climate predictions",
        BAMS,
        "90",
        doi="10.1175/2009BAMS2607.1",
    ),
    "Iturbide et al. 2020": Work(
        "An update of IPCC climate reference regions for subcontinental analysis of climate "
        "model data: definition and aggregated datasets",
        ESSD,
        "12",
        doi="10.5194/essd-12-2959-2020",
    ),
    "Iturbide et al. 2022": Work(
        "Implementation of FAIR principles in the IPCC: the WGI AR6 Atlas repository",
        "Scientific Data",
        "9",
        doi="10.1038/s41597-022-01739-y",
    ),
    "Knutti et al. 2017": Work(
        "A climate model projection weighting scheme accounting for performance and "
        "interdependence",
        GRL,
        "44",
    ),
    "Kuma, Bender and Jönsson 2023": Work(
        "Climate model code genealogy and its relation to climate feedbacks and sensitivity",
        "Journal of Advances in Modeling Earth Systems",
        recalled="journal",
    ),
    "Lenssen et al. 2019": Work(
        "Improvements in the GISTEMP uncertainty model", JGR, "124", doi="10.1029/2018JD029522"
    ),
    "Lewis 2013": Work(
        "An objective Bayesian improved approach for applying optimal fingerprint techniques to "
        "estimate climate sensitivity",
        "Journal of Climate",
        "26",
    ),
    "Lewis 2014": Work(
        "Objective inference for climate parameters: Bayesian, transformation of variables and "
        "profile likelihood approaches",
        "Journal of Climate",
        doi="10.1175/JCLI-D-13-00584.1",
    ),
    "Morice et al. 2012": Work(
        "Quantifying uncertainties in global and regional temperature change using an ensemble "
        "of observational estimates: the HadCRUT4 data set",
        JGR,
        "117",
        doi="10.1029/2011JD017187",
    ),
    "Morice et al. 2021": Work(
        "An updated assessment of near-surface temperature change from 1850: the HadCRUT5 data set",
        JGR,
        "126",
        doi="10.1029/2019JD032361",
    ),
    "Qasmi and Ribes 2022": Work(
        "Reducing uncertainty in local temperature projections",
        "Science Advances",
        "8",
        doi="10.1126/sciadv.abo6872",
    ),
    "Qu and Hall 2014": Work(
        "On the persistent spread in snow-albedo feedback",
        "Climate Dynamics",
        "42",
        doi="10.1007/s00382-013-1945-z",
    ),
    "Renoult et al. 2020": Work(
        "A Bayesian framework for emergent constraints: case studies of climate sensitivity "
        "with PMIP",
        "Climate of the Past",
        "16",
        recalled="title",
    ),
    "Ribes, Qasmi and Gillett 2021": Work(
        "Making climate projections conditional on historical observations",
        "Science Advances",
        "7",
        doi="10.1126/sciadv.abc0671",
    ),
    "Rohde and Hausfather 2020": Work(
        "The Berkeley Earth land/ocean temperature record",
        ESSD,
        "12",
        doi="10.5194/essd-12-3469-2020",
    ),
    "Schlund et al. 2020": Work(
        "Emergent constraints on equilibrium climate sensitivity in CMIP5: do they hold for CMIP6?",
        ESD,
        "11",
        doi="10.5194/esd-11-1233-2020",
    ),
    "Sherwood et al. 2020": Work(
        "An assessment of Earth's climate sensitivity using multiple lines of evidence",
        "Reviews of Geophysics",
        "58",
        doi="10.1029/2019RG000678",
    ),
    "Steele and Werndl 2013": Work(
        "Climate models, calibration, and confirmation",
        "British Journal for the Philosophy of Science",
        "64",
        doi="10.1093/bjps/axs036",
    ),
    "Williamson and Sansom 2019": Work(
        "How are emergent constraints quantifying uncertainty and what do they leave behind?",
        BAMS,
        "100",
        recalled="title",
    ),
    "Zelinka et al. 2020": Work(
        "Causes of higher climate sensitivity in CMIP6 models",
        GRL,
        "47",
        doi="10.1029/2019GL085782",
    ),
}
