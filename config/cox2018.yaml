title: "Cox et al. 2018: ECS from the variability of global temperature"
description: >-
  The paper's constraint from the raw CMIP5 series, and how it depends on the paper's choices; then
  the same on CMIP6 and on control runs, and a check of the detrending in a large ensemble.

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
  cmip5-rcp85: {collection: cmip5-global, scenario: rcp85}
  cmip6: {collection: cmip6-global, members: first}
  large: {collection: cmip6-global, models: [MPI-ESM1-2-LR]}
  ar5: {collection: ar5}
  schlund: {collection: schlund2020}
  zelinka: {collection: zelinka2020}

observations:
  hadcrut4: {collection: hadcrut4}
  hadcrut5: {collection: hadcrut5}
  cowtan-way: {collection: cowtan-way}
  berkeley: {collection: berkeley}
  gistemp: {collection: gistemp}
  noaa: {collection: noaaglobaltemp}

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
  detrended: &lag1 {statistic: autocorrelation, period: [1880, 2014], window: 55}
  unforced: {<<: *lag1, unforced: true}
  # The control run in parts that are as long as the historical period.
  part-1: {<<: *lag1, experiment: piControl, period: [1, 135]}
  part-2: {<<: *lag1, experiment: piControl, period: [136, 270]}
  part-3: {<<: *lag1, experiment: piControl, period: [271, 405]}
  part-4: {<<: *lag1, experiment: piControl, period: [406, 540]}
  part-5: {<<: *lag1, experiment: piControl, period: [541, 675]}
  part-6: {<<: *lag1, experiment: piControl, period: [676, 810]}
  part-7: {<<: *lag1, experiment: piControl, period: [811, 945]}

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
      likelihood:
      ols: {errors: gaussian}
      bayes:
      kalman:
      discrepancy:
      calibrated:
    headline: ols
    thresholds: [1.5, 4.5]
    vary:
      diagnostics.psi.window: [35, 45, 65, 75]
      diagnostics.psi.estimator: [pearson]
      observations: [hadcrut5, cowtan-way, berkeley, gistemp, noaa]
    variants:
      continued with RCP4.5: {ensembles.cox-models.scenario: rcp45}
      all CMIP5 models: {ensemble: cmip5-rcp85, target: ecs}
    published:
      - source: Cox et al. 2018
        label: Cox et al. 2018
        values: {p17: 2.2, p50: 2.8, p83: 3.4}
        tolerance: 0.05
      - {source: "Cox et al. 2018, from its table", quantity: r(psi), values: {value: 0.77}, tolerance: 0.01}

  discrepancy:
    title: If the relationship may not hold in the real world
    description: >-
      The analysis of Williamson and Sansom 2019, on the same 16 models. The headline puts 90%
      confidence in the relationship, and the variants more or less.
    inputs: prior judgement of ECS (3 ± 1.5 K) model-recalled
    ensemble: cox-models
    observations: [hadcrut4]
    predictors: [psi]
    target: ecs-ar5
    observed:
      psi: {sd: windows}
    methods:
      ols:
      discrepancy: {confidence: 0.9, mean: 3, sd: 1.5}
    headline: discrepancy
    thresholds: [1.5, 4.5]
    vary:
      methods.discrepancy.confidence: [0.99, 0.66, 0.5]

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
    variants:
      all members: {ensembles.cmip6.members: all, ensembles.cmip6.physics: pool}
      ECS of Zelinka et al.: {diagnostics.ecs.source: zelinka}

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

  autocorrelation:
    kind: comparison
    title: Does detrending remove the forced response?
    description: >-
      The lag-1 autocorrelation of one model, averaged over the detrended 55-year windows of 135
      years: in parts of its control run, in its historical runs as the paper treats them, and in
      those runs less their ensemble mean. If detrending removed the forced response, the three
      would agree.
    quantity: Lag-1 autocorrelation
    samples:
      detrended windows: {ensemble: large, diagnostics: detrended, observations: [hadcrut4, hadcrut5]}
      ensemble mean removed: {ensemble: large, diagnostics: unforced}
      control run:
        ensemble: large
        diagnostics: [part-1, part-2, part-3, part-4, part-5, part-6, part-7]
    variants:
      MIROC6:
        ensembles.large.models: [MIROC6]
        samples.control run.diagnostics: [part-1, part-2, part-3, part-4, part-5]
