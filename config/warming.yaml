title: Twenty-first-century warming, constrained by the observed trend
description: >-
  CMIP6 global-mean warming from 1995–2014, constrained by the 1981–2024 trend of four observed
  records; and ECS and TCR, by the 1981–2014 trend of six. The IPCC's assessed ranges draw on more
  evidence, so they are context, not targets. Modelled air temperature is compared with observed
  blends of air and sea temperature, without correction.

ensembles:
  ssp126: {collection: cmip6-global, scenario: ssp126}
  ssp245: {collection: cmip6-global, scenario: ssp245}
  ssp370: {collection: cmip6-global, scenario: ssp370}
  ssp585: {collection: cmip6-global, scenario: ssp585}
  historical: {collection: cmip6-global}
  cmip5: {collection: cmip5-global, scenario: rcp45}

observations:
  hadcrut5: {collection: hadcrut5}
  gistemp: {collection: gistemp}
  noaa: {collection: noaaglobaltemp}
  berkeley: {collection: berkeley}
  hadcrut4: {collection: hadcrut4}
  cowtan-way: {collection: cowtan-way}

diagnostics:
  trend: {statistic: trend, period: [1981, 2024], label: "Trend, 1981–2024"}
  trend-historical: {statistic: trend, period: [1981, 2014], label: "Trend, 1981–2014"}
  warming-2060:
    {statistic: mean, period: [2041, 2060], baseline: [1995, 2014], label: Warming in 2041–2060}
  warming-2100:
    {statistic: mean, period: [2081, 2100], baseline: [1995, 2014], label: Warming in 2081–2100}
  trend-1990: {statistic: trend, period: [1961, 1990], label: "Trend, 1961–1990"}
  warming-2024:
    statistic: mean
    period: [2015, 2024]
    baseline: [1961, 1990]
    label: Warming from 1961–1990 to 2015–2024
  ecs: {statistic: ecs} # Gregory regression of the abrupt-4xCO2 runs
  tcr: {statistic: tcr}

analyses:
  ssp245-2100:
    <<: &projection
      observations: [hadcrut5, gistemp, noaa, berkeley]
      predictors: [trend]
    title: Warming in 2081–2100 under SSP2-4.5
    ensemble: ssp245
    target: warming-2100
    hindcast: {predictors: [trend-1990], target: warming-2024}
    vary:
      diagnostics.trend.period: [[1961, 2024], [1995, 2024], [1981, 2014]]
    published:
      - &ar6
        source: IPCC AR6 WG1, Figure 4.11 (assessed)
        label: IPCC AR6
        values: {p05: 1.24, p50: 1.81, p95: 2.59}

  ssp245-2060:
    <<: *projection
    title: Warming in 2041–2060 under SSP2-4.5
    ensemble: ssp245
    target: warming-2060
    published:
      - <<: *ar6
        values: {p05: 0.78, p50: 1.12, p95: 1.57}

  ssp126-2100:
    <<: *projection
    title: Warming in 2081–2100 under SSP1-2.6
    ensemble: ssp126
    target: warming-2100
    published:
      - <<: *ar6
        values: {p05: 0.51, p50: 0.9, p95: 1.48}

  ssp126-2060:
    <<: *projection
    title: Warming in 2041–2060 under SSP1-2.6
    ensemble: ssp126
    target: warming-2060
    published:
      - <<: *ar6
        values: {p05: 0.54, p50: 0.88, p95: 1.32}

  ssp370-2100:
    <<: *projection
    title: Warming in 2081–2100 under SSP3-7.0
    ensemble: ssp370
    target: warming-2100
    published:
      - <<: *ar6
        values: {p05: 2.0, p50: 2.76, p95: 3.75}

  ssp370-2060:
    <<: *projection
    title: Warming in 2041–2060 under SSP3-7.0
    ensemble: ssp370
    target: warming-2060
    published:
      - <<: *ar6
        values: {p05: 0.92, p50: 1.28, p95: 1.75}

  ssp585-2100:
    <<: *projection
    title: Warming in 2081–2100 under SSP5-8.5
    ensemble: ssp585
    target: warming-2100
    published:
      - <<: *ar6
        values: {p05: 2.44, p50: 3.5, p95: 4.82}

  ssp585-2060:
    <<: *projection
    title: Warming in 2041–2060 under SSP5-8.5
    ensemble: ssp585
    target: warming-2060
    published:
      - <<: *ar6
        values: {p05: 1.08, p50: 1.54, p95: 2.08}

  ecs: &sensitivity
    title: Equilibrium climate sensitivity
    ensemble: historical
    observations: [hadcrut5, gistemp, noaa, berkeley, hadcrut4, cowtan-way]
    predictors: [trend-historical]
    target: ecs
    published:
      - &assessed
        source: IPCC AR6 WG1, chapter 7 (assessed)
        label: IPCC AR6
        inputs: model-recalled
        values: {p05: 2.0, p17: 2.5, p50: 3.0, p83: 4.0, p95: 5.0}

  ecs-pooled:
    <<: *sensitivity
    title: Equilibrium climate sensitivity, from CMIP5 and CMIP6 together
    ensemble: [cmip5, historical]

  tcr:
    <<: *sensitivity
    title: Transient climate response
    target: tcr
    published:
      - <<: *assessed
        values: {p05: 1.2, p17: 1.4, p50: 1.8, p83: 2.2, p95: 2.4}
