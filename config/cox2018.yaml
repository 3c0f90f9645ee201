title: "Cox et al. 2018: ECS from the variability of global temperature"
description: >-
  Cox et al. inferred equilibrium climate sensitivity (ECS) from Ψ, a measure of how large and how
  persistent the year-to-year swings of global temperature are. This study repeats that from the raw
  CMIP5 series and varies the paper's choices. It also tries CMIP6 and unforced control runs, and
  checks the detrending in a large ensemble.
  The figures' numbers and layout are this study's own, and are not checked against the paper's.

ensembles:
  cox-models:
    collection: cmip5-global
    scenario: rcp85
    inputs: &names model names from a language model's memory, unchecked
    models: [
      ACCESS1-0, CanESM2, CCSM4, CNRM-CM5, CSIRO-Mk3-6-0, GFDL-ESM2M, HadGEM2-ES, inmcm4,
      IPSL-CM5B-LR, MIROC-ESM, MPI-ESM-LR, MRI-CGCM3, NorESM1-M, bcc-csm1-1, GISS-E2-R,
      BNU-ESM,
    ]
  cox-controls: # those of the 16 that have 500 years of a control run
    collection: cmip5-global
    inputs: *names
    models: [
      ACCESS1-0, CanESM2, CCSM4, CNRM-CM5, CSIRO-Mk3-6-0, GFDL-ESM2M, HadGEM2-ES, inmcm4,
      MIROC-ESM, MPI-ESM-LR, MRI-CGCM3, NorESM1-M, bcc-csm1-1, GISS-E2-R, BNU-ESM,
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
  noaaglobaltemp: {collection: noaaglobaltemp}

diagnostics:
  psi: {statistic: psi, period: [1880, 2016], window: 55, label: Variability Ψ}
  psi-historical: {statistic: psi, period: [1880, 2014], window: 55, label: Variability Ψ}
  ecs-ar5: {statistic: value, variable: ecs, source: ar5}
  ecs: {statistic: value, variable: ecs, source: schlund}
  control-psi:
    {statistic: psi, experiment: piControl, period: {first: 500}, window: null, label: Variability Ψ}
  control-psi55:
    {statistic: psi, experiment: piControl, period: {first: 500}, window: 55, label: Ψ in 55-year windows}
  control-sd:
    {statistic: sd, experiment: piControl, period: {first: 500}, detrend: true, ddof: 0, label: SD of temperature}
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
      observations: [hadcrut5, cowtan-way, berkeley, gistemp, noaaglobaltemp]
    variants:
      continued with RCP4.5: {ensembles.cox-models.scenario: rcp45}
      all CMIP5 models: {ensemble: cmip5-rcp85, target: ecs}
    published:
      - source: Cox et al. 2018
        label: Cox et al. 2018
        values: {p17: 2.2, p50: 2.8, p83: 3.4}
        tolerance: 0.05
        inputs: the published median is from a language model's memory, unchecked
      - {source: "Cox et al. 2018, from its table", quantity: r(psi), values: {value: 0.77}, tolerance: 0.01}

  discrepancy:
    title: ECS if the relationship may not hold in the real world
    description: >-
      The analysis of Williamson and Sansom 2019, on the same 16 models. The headline puts 90%
      confidence in the relationship, and the variants more or less.
    inputs: prior judgement of ECS (3 ± 1.5 K) from a language model's memory, unchecked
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
    title: ECS from the same constraint in CMIP6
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

  control-cox:
    title: Does unforced variability go with ECS in the paper's models?
    description: >-
      The first 500 years of each control run, with one linear trend removed. Nothing is observed
      here: the question is whether the relationship exists without forcing. The BlueSkiesResearch
      blog asked it of 13 CMIP5 models that it does not list. These 15 are the paper's models that
      have so long a run.
    ensemble: cox-controls
    predictors: &control [control-psi, control-sd, control-autocorrelation]
    target: ecs-ar5
    methods: [knutti, ols]

  control-cmip5:
    title: Does unforced variability go with ECS in all CMIP5 models?
    description: The same test in every CMIP5 model that has 500 years of a control run.
    ensemble: cmip5
    predictors: *control
    target: ecs
    methods: [knutti, ols]
    variants: &each
      Ψ alone: {predictors: [control-psi]}
      SD alone: {predictors: [control-sd]}
      autocorrelation alone: {predictors: [control-autocorrelation]}
      Ψ in 55-year windows alone: {predictors: [control-psi55]}

  control-cmip6:
    title: Does unforced variability go with ECS in CMIP6?
    description: The same test in every CMIP6 model that has 500 years of a control run.
    ensemble: cmip6
    predictors: *control
    target: ecs
    methods: [knutti, ols]
    variants: *each

  autocorrelation:
    kind: comparison
    title: Autocorrelation after detrending, and without any forced response
    description: >-
      The lag-1 autocorrelation of MPI-ESM1-2-LR, averaged over the detrended 55-year windows of 135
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

lead:
  analysis: cmip5
  figure: figure-2
  finding: >-
    The paper's result recurs in its own models, but do not rely on it: the correlation between Ψ and
    ECS falls from {then} in those models to {later} in the later models of CMIP6.
  numbers:
    - {label: then, analysis: cmip5, quantity: r(psi), column: value}
    - {label: later, analysis: cmip6, quantity: r(psi-historical), column: value}

claims:
  - text: The paper finds that models with a larger Ψ have a higher ECS.
    check: {label: the p-value of their correlation in its 16 models, analysis: cmip5, quantity: p(psi), column: value}
    below: 0.05
  - text: >-
      The paper finds an ECS above 4.5 K less than 1% likely (a figure from a language model's memory, unchecked).
    check: {label: that probability, analysis: cmip5, method: ols, quantity: P(ecs-ar5 > 4.5), column: value}
    below: 0.01
  - text: The relationship holds in the later models of CMIP6 too, as the paper's theory implies.
    check: {label: the p-value in CMIP6, analysis: cmip6, quantity: p(psi-historical), column: value}
    below: 0.05
  - text: >-
      The BlueSkiesResearch blog finds that in control runs the plain SD of temperature goes with ECS
      more closely than Ψ does.
    check: {label: "the SD's correlation in the paper's models", analysis: control-cox, quantity: r(control-sd), column: value}
    above: {label: that of Ψ, analysis: control-cox, quantity: r(control-psi), column: value}
  - text: The blog finds the SD's correlation with ECS significant at the 1% level, in 13 CMIP5 models.
    check: {label: its p-value in the paper's models, analysis: control-cox, quantity: p(control-sd), column: value}
    below: 0.01
  - text: The plain SD goes with ECS at the 1% level in all of CMIP5, as it should if the blog's result is more than luck.
    check: {label: its p-value in all CMIP5 models, analysis: control-cmip5, quantity: p(control-sd), column: value}
    below: 0.01
  - text: The blog finds no significant relationship between ECS and the autocorrelation alone.
    check:
      {label: its p-value in all CMIP5 models, analysis: control-cmip5, quantity: p(control-autocorrelation), column: value}
    above: 0.05

figures:
  paper:
    1:
      status: unchecked input
      caption: >-
        The variability Ψ of global temperature in each detrended 55-year window of 1880–2016, for the
        paper's 16 CMIP5 models and for HadCRUT4. Ψ is the standard deviation divided by √(−ln a),
        where a is the autocorrelation from one year to the next. Models are coloured by their ECS.
      panels: [{analysis: cmip5, figure: windows}]
    2:
      status: unchecked input
      caption: >-
        ECS against the mean Ψ over all windows, in the 16 models. The least-squares line has the
        17–83% and 5–95% ranges in which it expects a further model. The vertical line is HadCRUT4,
        with the standard deviation over its windows. At the right are the resulting ECS (red: median,
        17–83% and 5–95%) and the paper's (black: median and 17–83%). The paper's median is from a
        language model's memory, unchecked.
      panels: [{analysis: cmip5, figure: constraint}]
    3:
      status: unchecked input
      caption: >-
        The probability density of ECS given the observed Ψ (blue), over a histogram of the 16 models
        (grey). Below are the medians, 17–83% ranges (thick) and 5–95% ranges (thin), with the
        paper's result in black. Its median is from a language model's memory, unchecked.
      panels: [{analysis: cmip5, figure: distributions, options: {methods: [equal, ols]}}]
    4:
      status: other data
      caption: >-
        The blog's test without forcing: ECS against Ψ, the standard deviation and the lag-1
        autocorrelation of 500 years of each control run. (a–c) The 15 of the paper's models that have
        such a run, (d–f) all 22 such models of CMIP5, and (g–i) the 37 of CMIP6. Dashed lines are least
        squares, and r is the correlation. The blog used 13 CMIP5 models.
      panels:
        - {analysis: control-cox, figure: constraint, ylabel: "ECS, the paper's models (K)", ylim: &ecs [1.5, 6]}
        - {analysis: control-cmip5, figure: constraint, ylabel: "ECS, all of CMIP5 (K)", ylim: *ecs}
        - {analysis: control-cmip6, figure: constraint, ylabel: "ECS, CMIP6 (K)", ylim: *ecs}
