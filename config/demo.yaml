title: "Demo: a synthetic ensemble, and the table of Cox et al. 2018"
description: >-
  Runs offline. The synthetic real world has an ECS of 3 K and is no part of the ensemble, so each
  method can be held against a known truth.

ensembles:
  models: {synthetic: {seed: 1}, scenario: ssp245}
  cox:
    inputs: model names model-recalled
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
  world: {synthetic: {seed: 1, real_world: 3.0}}

diagnostics:
  trend: {statistic: trend, period: [1981, 2024], label: "Trend, 1981–2024"}
  warming:
    statistic: mean
    period: [2081, 2100]
    baseline: [1995, 2014]
    label: Warming in 2081–2100
  psi: {statistic: value, variable: psi, label: Ψ, units: K}
  ecs: {statistic: value, variable: ecs, units: K}

analyses:
  warming:
    title: End-of-century warming in the synthetic world
    ensemble: models
    observations: [world]
    predictors: [trend]
    target: warming
    observed:
      trend: {sd: 0.01}
    vary:
      diagnostics.trend.period: [[1971, 2024], [1981, 2014]]

  cox:
    title: ECS from temperature variability, on the published table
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
