title: Arctic sea ice and temperature, weighted for performance and independence
description: >-
  The method of Knutti et al. 2017 on other data, so its numbers are not the paper's. The paper used
  CMIP3 and CMIP5 under B1 and RCP4.5, sea-ice extent, and gridded temperature north of 60°N against
  NCEP. This study uses CMIP6 under SSP1-2.6, sea-ice area against three UHH products, and the
  temperature of five IPCC regions, which reach south to 50°N, against W5E5. The regional
  temperatures are of one member per model, so bias and warming are by region, not maps.

ensembles:
  cmip6: {collection: cmip6-arctic, scenario: ssp126}
  members: {collection: cmip6-ice, scenario: ssp126}

observations:
  osisaf: {collection: uhh-osisaf}
  nasa-team: {collection: uhh-nsidc-nt}
  bootstrap: {collection: uhh-nsidc-bt}
  w5e5: {collection: w5e5}

diagnostics:
  # The paper's four diagnostics
  ice-mean: &ice
    variable: siarea
    season: SEP
    statistic: mean
    period: [1980, 2013]
    label: September ice area
  ice-trend: {<<: *ice, statistic: trend, label: September ice trend}
  tas-climate: &tas
    variable: tas
    regions: [GIC, NWN, NEN, RAR, ARO]
    cells: true
    season: monthly
    statistic: mean
    period: [1980, 2013]
    label: Monthly temperature
  tas-variability: {<<: *tas, statistic: sd, label: SD of monthly temperature}

  # The targets
  ice-2050: {<<: *ice, period: [2046, 2055], bounds: [0, null], label: "September ice area, 2046–2055"}
  ice-2100: {<<: *ice, period: [2090, 2099], bounds: [0, null], label: "September ice area, 2090–2099"}
  tas-2100:
    {<<: *tas, cells: false, season: SEP, period: [2090, 2099], label: "Arctic September temperature, 2090–2099"}
  tas-today: &september
    {<<: *tas, season: SEP, period: [2000, 2009], label: "September temperature, 2000–2009"}
  warming:
    <<: *september
    period: [2085, 2094]
    baseline: [2000, 2009]
    label: September warming by 2085–2094

  # What tells one model from another, where there are members but no regional temperatures
  ice-cycle: {<<: *ice, season: monthly, label: Monthly ice area}
  global-tas: {statistic: mean, period: [1980, 2013], label: Global temperature}

analyses:
  arctic:
    title: September sea ice in 2046–2055, from the paper's four diagnostics
    description: >-
      Some models have almost no September ice today, and others keep more in 2100 than is now
      observed, so today's area bears directly on the future's. A strong ice-albedo feedback speeds
      both past and future loss, hence the trend. The seasonal cycle of temperature and its
      variability guard against a model that has the right ice for the wrong reasons. The knutti
      weights have the paper's sigmas.
    ensemble: cmip6
    observations: [osisaf, nasa-team, bootstrap, w5e5]
    predictors: [ice-mean, ice-trend, tas-climate, tas-variability]
    target: ice-2050
    also: [ice-2100, tas-2100, tas-today, warming]
    methods:
      family:
      knutti: {sigma_d: 0.37, sigma_s: 0.5}
      calibrated:
    validation: {error_draws: 0} # the paper's test takes each model as observed without error
    vary:
      methods.knutti.sigma_d: [0.2, 0.57, 1.0]
      methods.knutti.sigma_s: [0.25, 1.0]
    variants: # the checklist sorts each by the first setting that it changes
      # Requiring a temperature keeps these three to the same 29 models.
      ice area alone:
        predictors: [ice-mean]
        observations: &uhh [osisaf, nasa-team, bootstrap]
        also: &later [tas-2100]
        requires: *later
      ice trend alone: {predictors: [ice-trend], observations: *uhh, also: *later, requires: *later}
      ice area and trend:
        {predictors: [ice-mean, ice-trend], observations: *uhh, also: *later, requires: *later}
      monthly temperature alone: {predictors: [tas-climate], observations: [w5e5]}
      SD of temperature alone: {predictors: [tas-variability], observations: [w5e5]}
      distances scaled as in ESMValTool: {methods.knutti.scale: esmvaltool}
      OSI SAF: {observations: [osisaf, w5e5], observed: &stated {ice-mean: {sd: 0}, ice-trend: {sd: 0}}}
      NASA Team: {observations: [nasa-team, w5e5], observed: *stated}
      Bootstrap: {observations: [bootstrap, w5e5], observed: *stated}
      without GFDL-ESM4 and EC-Earth3-Veg:
        ensembles.cmip6.exclude: [GFDL-ESM4, EC-Earth3-Veg]
      1980–2005:
        diagnostics.ice-mean.period: &early [1980, 2005]
        diagnostics.ice-trend.period: *early
        diagnostics.tas-climate.period: *early
        diagnostics.tas-variability.period: *early
      1990–2014:
        diagnostics.ice-mean.period: &late [1990, 2014]
        diagnostics.ice-trend.period: *late
        diagnostics.tas-climate.period: *late
        diagnostics.tas-variability.period: *late
      annual temperature:
        diagnostics.tas-climate.season: annual
        diagnostics.tas-variability.season: annual
      September temperature:
        diagnostics.tas-climate.season: SEP
        diagnostics.tas-variability.season: SEP
      March ice:
        diagnostics.ice-mean.season: MAR
        diagnostics.ice-trend.season: MAR
      area-mean temperature:
        diagnostics.tas-climate.cells: false
        diagnostics.tas-variability.cells: false
      sigma_D chosen by the test: {methods.knutti.sigma_d: null}
      only the run withheld, as in the paper: {validation.leave_out: run}
    published:
      - source: Knutti et al. 2017, on CMIP3 and CMIP5 with only the run withheld
        variant: sigma_D chosen by the test
        method: knutti
        quantity: sigma_D
        values: {value: 0.37}

  members:
    title: The same from all members, with both sigmas chosen from the ensemble
    description: >-
      The ice alone is known for more models, and for their members. Their distances set sigma_S,
      and the perfect-model test sets sigma_D. No regional temperature enters.
    ensemble: members
    observations: [osisaf, nasa-team, bootstrap]
    predictors: [ice-mean, ice-trend]
    target: ice-2050
    also: [ice-2100]
    methods:
      family:
      knutti: {sigma_s: members, independence: {ice-cycle: 1, global-tas: 1}}
      calibrated:
