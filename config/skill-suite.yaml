title: The skill suite
description: >-
  Thirteen fixed perfect-model tests on real runs: ten of global warming from 1995–2014, given each
  run's own record to 2024, and three of September Arctic sea ice, given 1980–2013. Each model plays
  the truth in turn, with its whole family withheld. The suite's fixed rule gives the methods that
  record exactly, so the scores are a little higher than with a real record's errors. The subject
  here is skill: the estimates only show the methods at work.

ensembles:
  ssp126: {collection: cmip6-global, scenario: ssp126, physics: pool}
  ssp245: {collection: cmip6-global, scenario: ssp245, physics: pool}
  ssp585: {collection: cmip6-global, scenario: ssp585, physics: pool}
  rcp45: {collection: cmip5-global, scenario: rcp45}
  rcp85: {collection: cmip5-global, scenario: rcp85}
  ice-ssp126: {collection: cmip6-ice, scenario: ssp126, physics: pool}
  ice-ssp585: {collection: cmip6-ice, scenario: ssp585, physics: pool}

observations:
  hadcrut5: {collection: hadcrut5}
  noaa: {collection: noaaglobaltemp}
  berkeley: {collection: berkeley}
  osisaf: {collection: uhh-osisaf}
  nasa-team: {collection: uhh-nsidc-nt}
  bootstrap: {collection: uhh-nsidc-bt}

diagnostics:
  trend-1961: {statistic: trend, period: [1961, 2024], label: "Trend, 1961–2024"}
  trend-1981: {statistic: trend, period: [1981, 2024], label: "Trend, 1981–2024"}
  trend-1995: {statistic: trend, period: [1995, 2024], label: "Trend, 1995–2024"}
  recent:
    {statistic: mean, period: [2015, 2024], baseline: [1995, 2014], label: 2015–2024 from 1995–2014}
  to-date:
    {statistic: mean, period: [2005, 2024], baseline: [1861, 1900], label: 2005–2024 from 1861–1900}
  early:
    {statistic: mean, period: [1951, 1980], baseline: [1861, 1900], label: 1951–1980 from 1861–1900}
  warming-2060:
    {statistic: mean, period: [2041, 2060], baseline: [1995, 2014], label: Warming in 2041–2060}
  warming-2100:
    {statistic: mean, period: [2081, 2100], baseline: [1995, 2014], label: Warming in 2081–2100}

  ice-trend: &september
    {statistic: trend, variable: siarea, season: SEP, period: [1980, 2013], label: "Trend, 1980–2013"}
  ice-mean: {<<: *september, statistic: mean, label: "Mean, 1980–2013"}
  ice-2055: &area
    <<: *september
    statistic: mean
    period: [2046, 2055]
    bounds: [0, null]
    label: September ice area in 2046–2055
  ice-2099: {<<: *area, period: [2090, 2099], label: September ice area in 2090–2099}

# An analysis for each group. Its main setting is its first case, and its variants are the others.
analyses:
  global-cmip6: &global
    title: "CMIP6: warming in 2041–2060 under SSP1-2.6, and five more cases"
    ensemble: ssp126
    observations: [hadcrut5, noaa, berkeley]
    predictors: [trend-1961, trend-1981, trend-1995, recent, to-date, early]
    record: [1850, 2024]
    validation: {error_draws: 0}
    target: warming-2060
    variants:
      ssp126-2081-2100: {target: warming-2100}
      ssp245-2041-2060: {ensemble: ssp245}
      ssp245-2081-2100: {ensemble: ssp245, target: warming-2100}
      ssp585-2041-2060: {ensemble: ssp585}
      ssp585-2081-2100: {ensemble: ssp585, target: warming-2100}

  global-cmip5:
    <<: *global
    title: "CMIP5: warming in 2041–2060 under RCP4.5, and three more cases"
    ensemble: rcp45
    variants:
      rcp45-2081-2100: {target: warming-2100}
      rcp85-2041-2060: {ensemble: rcp85}
      rcp85-2081-2100: {ensemble: rcp85, target: warming-2100}

  arctic:
    title: "Arctic: September ice area in 2046–2055 under SSP1-2.6, and two more cases"
    ensemble: ice-ssp126
    observations: [osisaf, nasa-team, bootstrap]
    predictors: [ice-mean, ice-trend]
    validation: {error_draws: 0}
    target: ice-2055
    variants:
      ice-ssp126-2090-2099: {target: ice-2099}
      ice-ssp585-2046-2055: {ensemble: ice-ssp585}

lead:
  analysis: global-cmip6
  about: skill
  figure: figure-1
  finding: >-
    These tests are of global warming, with an exact record. For September sea ice, which has no
    such record, the regressions on its past area and trend do best.
figures:
  which: [global-*-skill, arctic-skill] # each analysis's own test; its estimates are not the subject
  paper:
    1:
      caption: >-
        The whole suite. Left, the share by which each method's error on withheld families of models
        falls below that of equal weights. Right, how often its 5–95% range holds them, which should
        be 90%. A dot is one test, and a bar the mean of all.
      panels:
        - {figure: skill, options: {titles: [Global warming, September Arctic sea ice]}}
