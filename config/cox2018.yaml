title: "Cox et al. 2018: ECS from the variability of global temperature"
description: >-
  The paper's constraint from the raw CMIP5 series, then the same on CMIP6 and on control runs.

ensembles:
  cox-models:
    collection: cmip5-global
    scenario: rcp85
    models: [
      ACCESS1-0, CanESM2, CCSM4, CNRM-CM5, CSIRO-Mk3-6-0, GFDL-ESM2M, HadGEM2-ES, inmcm4,
      IPSL-CM5B-LR, MIROC-ESM, MPI-ESM-LR, MRI-CGCM3, NorESM1-M, bcc-csm1-1, GISS-E2-R,
      BNU-ESM,
    ]
  cmip5: {collection: cmip5-global}
  cmip6: {collection: cmip6-global, members: first}
  ar5: {collection: ar5}
  schlund: {collection: schlund2020}

observations:
  hadcrut4: {collection: hadcrut4}

diagnostics:
  psi: {statistic: psi, period: [1880, 2016], window: 55}
  psi-historical: {statistic: psi, period: [1880, 2014], window: 55}
  ecs-ar5: {statistic: value, variable: ecs, source: ar5}
  ecs: {statistic: value, variable: ecs, source: schlund}
  control-psi: {statistic: psi, experiment: piControl, period: {first: 500}, window: null, label: Ψ}
  control-psi55: {statistic: psi, experiment: piControl, period: {first: 500}, window: 55}
  control-sd:
    {statistic: sd, experiment: piControl, period: {first: 500}, detrend: true, ddof: 0, label: SD}
  control-autocorrelation:
    {statistic: autocorrelation, experiment: piControl, period: {first: 500}, label: Lag-1 autocorrelation}

analyses:
  cmip5:
    title: ECS from the paper's 16 CMIP5 models
    ensemble: cox-models
    observations: [hadcrut4]
    predictors: [psi]
    target: ecs-ar5
    # The paper's own choices: the windows' spread as the observed error, and Gaussian errors.
    observed:
      psi: {sd: windows}
    methods: &methods
      family:
      knutti:
      ols: {errors: gaussian}
    headline: ols
    thresholds: [1.5, 4.5]
    published:
      - source: Cox et al. 2018
        label: Cox et al. 2018
        values: {p17: 2.2, p50: 2.8, p83: 3.4}
        tolerance: 0.05
      - {source: "Cox et al. 2018, from its table", quantity: r(psi), values: {value: 0.77}, tolerance: 0.01}

  cmip6:
    title: The same constraint in CMIP6
    description: >-
      A replication of Schlund et al. 2020 (doi:10.5194/esd-11-1233-2020), who found that the
      relationship is all but gone in CMIP6. First members, historical runs to 2014.
    ensemble: cmip6
    observations: [hadcrut4]
    predictors: [psi-historical]
    target: ecs
    observed:
      psi-historical: {sd: windows}
    methods: *methods
    headline: ols

  control-cmip5:
    title: ECS and variability in CMIP5 control runs
    description: >-
      The first 500 years of each control run, with one linear trend removed. Nothing is observed
      here: the question is whether the relationship exists without forcing.
    ensemble: cmip5
    predictors: [control-psi, control-sd, control-autocorrelation]
    target: ecs
    methods: [knutti, ols]
    vary:
      predictors: [[control-psi], [control-sd], [control-autocorrelation], [control-psi55]]

  control-cmip6:
    title: ECS and variability in CMIP6 control runs
    description: >-
      The first 500 years of each control run, with one linear trend removed. Nothing is observed
      here: the question is whether the relationship exists without forcing.
    ensemble: cmip6
    predictors: [control-psi, control-sd, control-autocorrelation]
    target: ecs
    methods: [knutti, ols]
    vary:
      predictors: [[control-psi], [control-sd], [control-autocorrelation], [control-psi55]]
