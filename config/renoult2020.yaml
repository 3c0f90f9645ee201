title: "Renoult et al. 2020: ECS from the last glacial maximum and the Pliocene"
description: >-
  Equilibrium climate sensitivity (ECS) from the tropical cooling of the last glacial maximum, from
  the tropical warming of the mid-Pliocene, and from both; then the earlier analysis of Hargreaves et
  al. 2012. Runs offline. The model table, the observed values and the priors are from a language
  model's memory, unchecked. The result from all Pliocene models counts as fitted: NorESM-L's ECS of
  3.1 K agrees with a public analysis script, but is not independent of the paper's result.
  The figures' numbers and layout are this study's own, and are not checked against the paper's.

ensembles:
  glacial: &glacial
    inputs: model table, observed values and priors from a language model's memory, unchecked
    table: # the change in air temperature over 20S-30N, and ECS, in K
      - {model: MIROC, family: MIROC, generation: PMIP2, glacial: -2.75, ecs: 4.0}
      - {model: IPSL, family: IPSL, generation: PMIP2, glacial: -2.83, ecs: 4.4}
      - {model: CCSM, family: CESM, generation: PMIP2, glacial: -2.12, ecs: 2.7}
      - {model: ECHAM, family: MPI, generation: PMIP2, glacial: -3.16, ecs: 3.4}
      - {model: FGOALS, family: FGOALS, generation: PMIP2, glacial: -2.36, ecs: 2.3}
      - {model: HadCM3, family: HadGEM, generation: PMIP2, glacial: -2.77, ecs: 3.3}
      - {model: ECBILT, family: ECBILT, generation: PMIP2, glacial: -1.34, ecs: 1.8}
      - {model: CCSM4, family: CESM, generation: PMIP3, glacial: -2.60, ecs: 3.2}
      - {model: IPSL-CM5A-LR, family: IPSL, generation: PMIP3, glacial: -3.38, ecs: 4.13}
      - {model: MIROC-ESM, family: MIROC, generation: PMIP3, glacial: -2.52, ecs: 4.67}
      - {model: MPI-ESM-P, family: MPI, generation: PMIP3, glacial: -2.56, ecs: 3.45}
      - {model: CNRM-CM5, family: CNRM, generation: PMIP3, glacial: -1.67, ecs: 3.25}
      - {model: MRI-CGCM3, family: MRI, generation: PMIP3, glacial: -2.82, ecs: 2.6}
      - {model: FGOALS-g2, family: FGOALS, generation: PMIP3, glacial: -3.15, ecs: 3.37}
      - {model: MPI-ESM1.2-LR, family: MPI, generation: PMIP4, glacial: -2.06, ecs: 3.01}
      - {model: MIROC-ES2L, family: MIROC, generation: PMIP4, glacial: -2.23, ecs: 2.66}
      - {model: INM-CM4-8, family: INM, generation: PMIP4, glacial: -2.43, ecs: 1.81}
      - {model: AWI-ESM-1-1-LR, family: MPI, generation: PMIP4, glacial: -1.75, ecs: 3.61}
  pliocene: &pliocene
    inputs: model table, observed values and priors from a language model's memory, unchecked
    table: # the change in sea-surface temperature over 30S-30N, and ECS, in K
      - {model: CCSM4, family: CESM, generation: PlioMIP1, pliocene: 1.03, ecs: 3.2}
      - {model: IPSLCM5A, family: IPSL, generation: PlioMIP1, pliocene: 1.33, ecs: 3.4}
      - {model: MIROC4m, family: MIROC, generation: PlioMIP1, pliocene: 1.99, ecs: 4.05}
      - {model: GISS-E2-R, family: GISS, generation: PlioMIP1, pliocene: 1.16, ecs: 2.8}
      - {model: COSMOS, family: MPI, generation: PlioMIP1, pliocene: 2.18, ecs: 4.1}
      - {model: MRI-CGCM2.3, family: MRI, generation: PlioMIP1, pliocene: 1.15, ecs: 3.2}
      - {model: HadCM3, family: HadGEM, generation: PlioMIP1, pliocene: 1.93, ecs: 3.3}
      - {model: NorESM-L, family: CESM, generation: PlioMIP1, pliocene: 1.45, ecs: 3.1}
      - {model: FGOALS-g2, family: FGOALS, generation: PlioMIP1, pliocene: 2.14, ecs: 3.37}
      - {model: GISS-E2-1-G, family: GISS, generation: PlioMIP2, pliocene: 0.92, ecs: 2.6}
      - {model: IPSL-CM6A-LR, family: IPSL, generation: PlioMIP2, pliocene: 2.12, ecs: 4.5}
      - {model: NorESM1-F, family: CESM, generation: PlioMIP2, pliocene: 1.37, ecs: 2.29}
      - {model: CESM2, family: CESM, generation: PlioMIP2, pliocene: 3.50, ecs: 5.3}
      - {model: EC-Earth3.3, family: EC-Earth, generation: PlioMIP2, pliocene: 2.94, ecs: 4.3}
  # The paper's selections: the latest version of each model, and the oldest generation.
  glacial-latest:
    <<: *glacial
    models: [
      HadCM3, ECBILT, CCSM4, IPSL-CM5A-LR, CNRM-CM5, MRI-CGCM3, FGOALS-g2, MPI-ESM1.2-LR,
      MIROC-ES2L, INM-CM4-8, AWI-ESM-1-1-LR,
    ]
  pliocene-latest:
    <<: *pliocene
    models: [
      MIROC4m, COSMOS, MRI-CGCM2.3, HadCM3, FGOALS-g2, GISS-E2-1-G, IPSL-CM6A-LR, NorESM1-F,
      CESM2, EC-Earth3.3,
    ]
  pmip2:
    <<: *glacial
    models: [MIROC, IPSL, CCSM, ECHAM, FGOALS, HadCM3, ECBILT]

diagnostics:
  glacial: {statistic: value, variable: glacial, label: Glacial tropical temperature change, units: K}
  pliocene: {statistic: value, variable: pliocene, label: Pliocene tropical SST change, units: K}
  ecs: {statistic: value, variable: ecs, units: K}

analyses:
  combined:
    kind: combined
    title: ECS from both periods
    description: The latest version of each model. The prior is used once.
    target: ecs
    prior: &cauchy {distribution: cauchy, loc: 2.5, scale: 3, lower: 0}
    constraints:
      glacial maximum:
        ensemble: glacial-latest
        predictors: [glacial]
        observed: &glacial-observed
          glacial: {value: -2.2, sd: 0.4}
        coefficients: &glacial-priors
          glacial: {slope: {mean: -1, sd: 1}, intercept: {mean: 0, sd: 1}, scatter: 5}
      Pliocene:
        ensemble: pliocene-latest
        predictors: [pliocene]
        observed: &pliocene-observed
          pliocene: {value: 0.8, sd: 1.0}
        coefficients: &pliocene-priors
          pliocene: {slope: {mean: 1, sd: 1}, intercept: {mean: 0, sd: 1}, scatter: 5}
    variants:
      all models: {constraints.glacial maximum.ensemble: glacial, constraints.Pliocene.ensemble: pliocene}
      gamma prior: {prior: &gamma {distribution: gamma, shape: {a: 2}, scale: 2}}
      inadequacy of 0.5 K: # an illustration, not the paper's value
        constraints.glacial maximum.inadequacy: {glacial: 0.5}
        constraints.Pliocene.inadequacy: {pliocene: 0.5}
    published:
      - source: &paper Renoult et al. 2020
        label: Renoult et al. 2020
        values: {p05: 0.8, p50: 2.5, p95: 4.0}
        tolerance: 0.1

  glacial:
    title: ECS from the last glacial maximum
    ensemble: glacial
    predictors: [glacial]
    target: ecs
    observed: *glacial-observed
    methods:
      <<: &others {family: , knutti: , likelihood: , ols: , kalman: , discrepancy: , calibrated: }
      bayes: {prior: *cauchy, coefficients: *glacial-priors}
    headline: bayes
    variants:
      latest versions: {ensemble: glacial-latest}
      PMIP2: {ensemble: pmip2}
      gamma prior: {methods.bayes.prior: *gamma}
    published:
      - {source: *paper, label: *paper, values: {p05: 0.6, p50: 2.7, p95: 5.2}, tolerance: 0.1}
      - {source: *paper, variant: latest versions, values: {p05: 0.7, p50: 2.7, p95: 5.2}, tolerance: 0.1}
      - source: *paper
        variant: PMIP2
        values: {p05: 1.0, p50: 2.7, p95: 4.5}
        tolerance: 0.1
        inputs: published values from a language model's memory, unchecked

  pliocene:
    title: ECS from the mid-Pliocene warm period
    ensemble: pliocene
    predictors: [pliocene]
    target: ecs
    observed: *pliocene-observed
    methods:
      <<: *others
      bayes: {prior: *cauchy, coefficients: *pliocene-priors}
    headline: bayes
    variants:
      latest versions: {ensemble: pliocene-latest}
      gamma prior: {methods.bayes.prior: *gamma}
    published:
      - {source: *paper, label: *paper, values: {p05: 0.5, p50: 2.3, p95: 4.4}, tolerance: 0.1, status: fitted}
      - {source: *paper, variant: latest versions, values: {p05: 0.4, p50: 2.3, p95: 4.5}, tolerance: 0.1}

  hargreaves2012:
    title: ECS as in Hargreaves et al. 2012, from the seven PMIP2 models
    description: >-
      The paper's Student-t error and its kernel's width are not known. Both are fitted to its
      results (among four errors and two widths), so agreement is not an independent check.
    inputs: error distribution and kernel width fitted
    ensemble: pmip2
    predictors: [glacial]
    target: ecs
    observed:
      glacial: {value: -1.8, half_width: 0.7, level: 0.9, dof: 6}
    methods: [likelihood, ols, bayes, kalman]
    headline: likelihood
    thresholds: [4]
    published:
      - source: Hargreaves et al. 2012
        label: Hargreaves et al. 2012, weights
        values: {p05: 1.0, p50: 2.5, p95: 4.2}
        tolerance: 0.1
        status: fitted
        inputs: published values from a language model's memory, unchecked
      - source: Hargreaves et al. 2012
        label: Hargreaves et al. 2012, regression
        method: ols
        values: {p05: 0.5, p50: 2.3, p95: 4.0}
        tolerance: 0.1
        status: fitted
        inputs: published values from a language model's memory, unchecked

lead:
  analysis: combined
  figure: figure-2
  finding: >-
    The two periods together limit ECS more than either does alone. Their combination cannot be
    tested on withheld models. Each period alone can, and neither beats equal weights: its skill,
    where 0% means no better, is {glacial} for the glacial maximum and {Pliocene} for the Pliocene.
  numbers:
    - {label: glacial, analysis: glacial, column: crpss}
    - {label: Pliocene, analysis: pliocene, column: crpss}

claims:
  - text: The two periods together give a lower upper limit on ECS than the glacial maximum alone.
    check: &upper {label: the 95th percentile from both, analysis: combined, column: p95}
    below: {label: that from the glacial maximum, analysis: combined, method: glacial maximum, column: p95}
  - text: They also give a lower one than the Pliocene alone.
    check: *upper
    below: {label: that from the Pliocene, analysis: combined, method: Pliocene, column: p95}

figures:
  paper:
    1:
      status: unchecked input
      caption: >-
        Tropical temperature change against ECS in (a) 18 models of the last glacial maximum and (b) 14
        of the mid-Pliocene. As in the paper, ECS predicts the temperature, and not the reverse. The
        line is the Bayesian regression, with the 17–83% and 5–95% ranges in which it expects a further
        model. The horizontal line is the reconstruction from proxies, with one standard deviation.
        Below each plot are the resulting ECS (red: median, 17–83% and 5–95%) and the paper's (black:
        median and 5–95%).
      panels:
        - {analysis: glacial, figure: constraint}
        - {analysis: pliocene, figure: constraint}
    2:
      status: unchecked input
      caption: >-
        The sequential update of ECS, from the latest version of each model. The Cauchy prior (grey) is
        updated by the glacial maximum (blue), and that result by the Pliocene (red). The Pliocene
        alone is green. Below are the medians, 17–83% ranges (thick) and 5–95% ranges (thin), with the
        paper's combined result in black. The prior runs off the edge.
      panels: [{analysis: combined, figure: distributions}]
