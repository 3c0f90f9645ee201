title: "Demo: a synthetic archive, and the table of Cox et al. 2018"
description: >-
  Runs offline. The made-up models are written as a small CMIP-like archive and read like any other.
  The made-up real world has an ECS of 3 K and is no part of the ensemble. Only its past is
  observed, so each method can be held against its future: the planted truth.

ensembles:
  # The files stay in results/demo/work/synthesize/models, to practise on: see my-archive.yaml.
  models: {synthetic_archive: {seed: 1, families: 8, members: 2}, scenario: ssp245}
  global-means: {synthetic: {seed: 1}, scenario: ssp245} # these models and more, without files
  cox:
    inputs: model names from a language model's memory, unchecked
    table: # psi and ECS in K, as printed in the paper
      - {model: ACCESS1-0, psi: 0.22, ecs: 3.8}
      - {model: CanESM2, psi: 0.17, ecs: 3.7}
      - {model: CCSM4, psi: 0.19, ecs: 2.9}
      - {model: CNRM-CM5, psi: 0.16, ecs: 3.3}
      - {model: CSIRO-Mk3-6-0, psi: 0.21, ecs: 4.1}
      - {model: GFDL-ESM2M, psi: 0.15, ecs: 2.4}
      - {model: HadGEM2-ES, psi: 0.29, ecs: 4.6}
      - {model: inmcm4, psi: 0.07, ecs: 2.1}
      - {model: IPSL-CM5B-LR, psi: 0.16, ecs: 2.6}
      - {model: MIROC-ESM, psi: 0.23, ecs: 4.7}
      - {model: MPI-ESM-LR, psi: 0.15, ecs: 3.6}
      - {model: MRI-CGCM3, psi: 0.09, ecs: 2.6}
      - {model: NorESM1-M, psi: 0.14, ecs: 2.8}
      - {model: bcc-csm1-1, psi: 0.19, ecs: 2.8}
      - {model: GISS-E2-R, psi: 0.12, ecs: 2.1}
      - {model: BNU-ESM, psi: 0.15, ecs: 4.1}

observations:
  observed: {synthetic_archive: {seed: 1, real_world: 3.0}}
  world: {synthetic: {seed: 1, real_world: 3.0}}

diagnostics:
  # The four diagnostics of Knutti et al. 2017
  ice-mean: &ice
    variable: siconc
    measure: extent
    season: SEP
    statistic: mean
    period: [1980, 2013]
    label: September ice extent
  ice-trend: {<<: *ice, statistic: trend, label: September ice trend}
  tas-climate: &tas
    variable: tas
    lat: [60, 90]
    cells: true
    resolution: 10
    season: monthly
    statistic: mean
    period: [1980, 2013]
    label: Monthly temperature
  tas-variability: {<<: *tas, statistic: sd, label: SD of monthly temperature}

  # Its targets: the ice and the temperature, then maps with the ice edge
  ice-2050: {<<: *ice, period: [2046, 2055], bounds: [0, null], label: "September ice extent, 2046–2055"}
  tas-2100:
    {<<: *tas, cells: false, season: SEP, period: [2090, 2099], label: "Arctic September temperature, 2090–2099"}
  tas-today: &september
    {<<: *tas, resolution: 5, season: SEP, label: "September temperature, 1980–2013"}
  tas-change:
    {<<: *september, period: [2046, 2055], baseline: [1980, 2013], label: September warming by 2046–2055}
  cover-today: &cover
    {<<: *september, variable: siconc, resolution: 2.5, bounds: [0, 100], label: "September ice cover, 1980–2013"}
  cover-2050: {<<: *cover, period: [2046, 2055], label: "September ice cover, 2046–2055"}

  trend: {statistic: trend, period: [1981, 2024], label: "Trend, 1981–2024"}
  warming:
    statistic: mean
    period: [2081, 2100]
    baseline: [1995, 2014]
    label: Warming in 2081–2100

  psi: {statistic: value, variable: psi, label: Ψ, units: K}
  ecs: {statistic: value, variable: ecs, units: K}

analyses:
  arctic:
    title: September sea ice in the synthetic world
    description: >-
      The weights of Knutti et al. 2017, beside a regression whose range comes from its errors on
      withheld models. The weights have the paper's σ_D, at which their range is too narrow for so
      small an ensemble, so the regression gives the answer.
    ensemble: models
    observations: [observed]
    predictors: [ice-mean, ice-trend, tas-climate, tas-variability]
    observed: # made-up observations have no error, only internal variability
      {ice-mean: &exact {sd: 0}, ice-trend: *exact, tas-climate: *exact, tas-variability: *exact}
    target: ice-2050
    also: [tas-2100, tas-today, tas-change, cover-today, cover-2050]
    methods:
      family:
      knutti: {sigma_d: 0.37, sigma_s: members, independence: {tas-climate: 1}} # the paper's sigma_D
      calibrated:
    headline: calibrated
    published: # the truths are those of this seed: remove them if you change it
      - &truth {source: The synthetic real world's own future, label: planted truth, values: {p50: 2.20}}
      - {<<: *truth, quantity: tas-2100, values: {p50: 279.57}}

  warming:
    title: End-of-century warming in the synthetic world
    description: >-
      By chance, this real world warmed faster in 1981–2024 than its forcing explains, so the
      methods lean high. A range has to allow for such luck.
    ensemble: global-means
    observations: [world]
    predictors: [trend]
    target: warming
    observed:
      trend: {sd: 0.01}
    vary:
      diagnostics.trend.period: [[1971, 2024], [1981, 2014]]
    published:
      - {<<: *truth, values: {p50: 1.78}}

  cox:
    title: ECS from temperature variability, on the published table
    inputs: observed Ψ and published median from a language model's memory, unchecked
    ensemble: cox
    predictors: [psi]
    target: ecs
    observed:
      psi: {value: 0.13, sd: 0.016}
    methods:
      family:
      knutti:
      ols: {errors: gaussian} # the paper's choice
    headline: ols
    thresholds: [1.5, 4.5]
    published:
      - source: Cox et al. 2018
        label: Cox et al. 2018
        values: {p17: 2.2, p50: 2.8, p83: 3.4}
        tolerance: 0.05

lead: {analysis: arctic, figure: arctic-distributions}

figures:
  which: [main, arctic-maps-knutti*, arctic-sigma] # with `series`, the three figures of Knutti et al.
