title: "Knutti et al. 2017: Arctic sea ice, weighted for performance and independence"
description: >-
  The method of Knutti et al. 2017 on other data, so its numbers are not the paper's. The paper used
  CMIP3 and CMIP5 under B1 and RCP4.5, sea-ice extent, and gridded temperature north of 60°N against
  NCEP. This study uses CMIP6 under SSP1-2.6, sea-ice area against three UHH products, and the
  temperature of five IPCC regions, which reach south to 50°N, against W5E5. Its maps are of winter,
  from 13 CMIP5 models under RCP4.5 against four reanalyses.

lead:
  analysis: arctic
  figure: arctic-distributions
  finding: >-
    On these newer models, the paper's weights (“Knutti weights”) give a median of {weighted}
    million km². Their 5–95% range holds only {held} of models when whole families are withheld, and
    {kinder} in the paper's own test. The value above is therefore the calibrated regression's.
  numbers:
    - {label: weighted, analysis: arctic, method: knutti, quantity: ice-2050}
    - {label: held, analysis: arctic, method: knutti, column: coverage90}
    - {label: kinder, analysis: paper-test, method: knutti, column: coverage90}

ensembles:
  cmip6: {collection: cmip6-arctic, scenario: ssp126}
  members: {collection: cmip6-ice, scenario: ssp126}
  cmip5: {collection: cmip5-winter, scenario: rcp45}

observations:
  osisaf: {collection: uhh-osisaf}
  nasa-team: {collection: uhh-nsidc-nt}
  bootstrap: {collection: uhh-nsidc-bt}
  w5e5: {collection: w5e5}
  era-interim: {collection: era-interim-winter}
  jra-25: {collection: jra-25-winter}
  merra: {collection: merra-winter}
  cfsr: {collection: cfsr-winter}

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
    <<: *tas
    cells: false
    season: SEP
    period: [2090, 2099]
    units: degC
    label: Arctic September temperature, 2090–2099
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

  # The maps
  winter-today: &winter
    variable: tas
    lat: [60, 90]
    cells: true
    season: DJF
    statistic: mean
    period: [1970, 1999]
    label: Winter temperature, 1970–1999
  winter-warming: &winter-warming
    <<: *winter
    period: [2069, 2098]
    baseline: [1970, 1999]
    label: Winter warming from 1970–1999 to 2069–2098
  winter-mean:
    {<<: *winter-warming, cells: false, label: "Winter warming north of 60°N, 1970–1999 to 2069–2098"}

analyses:
  arctic:
    title: How much September sea ice is left in 2046–2055?
    description: >-
      Some models have almost no September ice today, and others keep more in 2100 than is now
      observed, so today's area bears directly on the future's. A strong ice-albedo feedback speeds
      both past and future loss, hence the trend. The seasonal cycle of temperature and its
      variability guard against a model that has the right ice for the wrong reasons. The Knutti
      weights have the paper's σ_D and σ_S. Their range proves too narrow, and that of the
      calibrated regression on the same four diagnostics holds. Neither is proven better than equal
      weights.
    ensemble: cmip6
    observations: [osisaf, nasa-team, bootstrap, w5e5]
    predictors: [ice-mean, ice-trend, tas-climate, tas-variability]
    target: ice-2050
    also: [ice-2100, tas-2100, tas-today, warming]
    methods:
      family:
      knutti: {sigma_d: 0.37, sigma_s: 0.5}
      calibrated:
    headline: calibrated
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
      σ_D chosen by the test: {methods.knutti.sigma_d: null}
    published:
      - source: Knutti et al. 2017, "zero to about 4" million km² of extent by 2100 under RCP4.5
        label: Knutti et al. 2017 (extent, RCP4.5)
        method: knutti
        quantity: ice-2100
        values: {p05: 0, p95: 4}
        status: other data

  paper-test:
    title: How much do the paper's weights leave, if tested as in the paper?
    description: >-
      The paper withholds one run at a time, so the relatives of a withheld model stay among those
      that predict it. That is kinder to the weights than withholding its whole family, as the other
      analyses do, and it is the only test whose σ_D can be set beside the paper's.
    ensemble: cmip6
    observations: [osisaf, nasa-team, bootstrap, w5e5]
    predictors: [ice-mean, ice-trend, tas-climate, tas-variability]
    target: ice-2050
    methods:
      knutti: {sigma_d: 0.37, sigma_s: 0.5}
    headline: knutti
    validation: {leave_out: run, error_draws: 0}
    variants:
      σ_D chosen by the test: {methods.knutti.sigma_d: null}
    published:
      - source: Knutti et al. 2017, on CMIP3 and CMIP5, also with each run withheld
        variant: σ_D chosen by the test
        method: knutti
        quantity: sigma_D
        values: {value: 0.37}
        status: other data

  members:
    title: How much is left if all runs count, and only the ice is observed?
    description: >-
      The ice alone is known for more models, and for their members. Their distances set σ_S,
      and the perfect-model test sets σ_D. No regional temperature enters.
    ensemble: members
    observations: [osisaf, nasa-team, bootstrap]
    predictors: [ice-mean, ice-trend]
    target: ice-2050
    also: [ice-2100]
    methods:
      family:
      knutti: {sigma_s: members, independence: {ice-cycle: 1, global-tas: 1}}
      calibrated:
    headline: calibrated

  winter:
    title: How much do Arctic winters warm by 2069–2098?
    description: >-
      The weights come from one diagnostic, the map of mean winter temperature north of 60°N. The
      test chooses σ_D, because the paper's value would put most of the weight on one of these 13
      models. The paper's maps are of September, and its weights also use the ice.
    ensemble: cmip5
    observations: [era-interim, jra-25, merra, cfsr]
    predictors: [winter-today]
    target: winter-mean
    also: [winter-warming, winter-today]
    methods:
      family:
      knutti: {sigma_s: 0.5}
      calibrated:
    headline: calibrated
    validation: {error_draws: 0}
    variants:
      the paper's σ_D: {methods.knutti.sigma_d: 0.37}

claims:
  - text: Weighting narrows the spread of the sea ice that is left by 2100.
    check: &weighted
      {label: the weighted SD, analysis: arctic, method: knutti, quantity: ice-2100, column: sd}
    below: {<<: *weighted, label: the unweighted SD, method: equal}
  - text: The weighted mean has less sea ice by 2100 than the unweighted mean.
    check: {<<: *weighted, label: the weighted mean area in 2090–2099, column: mean}
    below: {<<: *weighted, label: the unweighted mean, column: mean, method: equal}
  - text: The weighted models warm the Arctic more in September.
    check: &warmer
      {<<: *weighted, label: the weighted warming of five regions, quantity: warming, column: mean}
    above: {<<: *warmer, label: the unweighted warming, method: equal}
  - text: The weights are very likely better than treating all models equally.
    check:
      label: the 5% point of their skill with each family withheld
      analysis: arctic
      method: knutti
      column: crpss_p05
    above: 0
  - text: With σ_D = 0.37, the 5–95% range holds 90% of the withheld runs.
    check:
      {label: the share that it holds, analysis: paper-test, method: knutti, column: coverage90}
    above: 0.895 # what rounds to 90%

figures:
  paper:
    1:
      status: other data
      caption: >-
        September (a) temperature of five Arctic regions and (b) sea-ice area in 29 CMIP6 models
        under SSP1-2.6. Yellow, orange and red runs have more than 0.5, 1 and 5% of the weight, and
        observations are blue. (c) The mean and 5–95% range, with equal weights and with the
        paper's. Markers give them for 2046–2055 and 2090–2099, with weights from no diagnostic,
        from each of the four alone, and from all together. The thick bar is the paper's range for
        2100, which is of extent, in CMIP3 and CMIP5 under B1 and RCP4.5.
      panels:
        - analysis: arctic
          figure: series-tas-2100
          options: &runs {show: runs, steps: [0.5, 1, 5]}
          ylabel: "Arctic September temperature\nunder SSP1-2.6 (°C)"
          xlim: &years [1950, 2112]
        - {analysis: arctic, figure: series, options: *runs, xlim: *years}
        - {analysis: arctic, figure: series, options: {show: ranges, method: knutti}, xlim: *years}
    2:
      status: other data
      caption: >-
        Winter (December to February) temperature north of 60°N in 13 CMIP5 models: the unweighted
        mean, the weighted mean, and the second less the first, with σ_D chosen by the test. (a) The bias against the mean of
        four reanalyses. The weights come from this map, so a smaller bias is no test of them.
        (b) The warming under RCP4.5. The paper's maps are of September and show the ice edge, which
        these data lack. Its weights gave up to 2 K more warming over the central Arctic.
        Hatching marks less than 80% of the weight on one side of zero.
      panels:
        - analysis: winter
          figure: maps-knutti-winter-today
          options: &means {centre: mean, spread: false, letters: first}
        - {analysis: winter, figure: maps-knutti, options: *means}
    3:
      status: other data
      caption: >-
        The paper's test on 29 CMIP6 models: each in turn is taken as the truth, and the others are
        weighted to predict its September sea-ice area in 2046–2055 under SSP1-2.6. (a) Predicted
        against true area at σ_D = 0.37 and σ_S = 0.5, with 5–95% bars; a cross is a truth outside
        its bar. (b) The correlation of the two, and (c) the share of truths inside the range, against
        σ_D; the grey line is 90%. A smaller σ_D puts the weight on fewer models. Markers on the axis show where the paper's
        ranges first held 90%.
      panels:
        - analysis: paper-test
          figure: sigma
          options:
            plots: [predicted, correlation, coverage90]
            marks: {"the paper, each run withheld": 0.37, "the paper, one per institution": 0.57}
