title: Weights from the climatology, variability and trend of temperature
ensembles:
  models: {archive: archive, scenario: ssp585}
observations:
  real: {archive: observed}
diagnostics:
  climatology: {statistic: mean, period: [1980, 2014], cells: true}
  variability: {statistic: sd, detrend: true, period: [1980, 2014], cells: true}
  trend: {statistic: trend, period: [1980, 2014], cells: true}
  warming: {statistic: mean, period: [2081, 2100], baseline: [1995, 2014]}
  pattern: {statistic: mean, period: [2081, 2100], baseline: [1995, 2014], cells: true}
analyses:
  weights:
    ensemble: models
    observations: [real]
    predictors: [climatology, variability, trend]
    target: warming
    also: [pattern]
    methods:
      knutti:
        sigma_d: 0.43
        sigma_s: 0.54
        performance: {climatology: 1, variability: 1, trend: 2}
        independence: {climatology: 1}
