title: Twenty-first-century warming, constrained by the observed record
description: >-
  CMIP6 warming from 1995–2014, constrained by every year of the global temperature record since
  1850; when 1.5 and 2 K are reached; Europe, with its own record too; and ECS and TCR, from the
  trend since 1981. The IPCC's assessed ranges draw on more evidence, so they are context, not
  targets.

ensembles:
  ssp126: {collection: cmip6-global, scenario: ssp126}
  ssp245: {collection: cmip6-global, scenario: ssp245}
  ssp370: {collection: cmip6-global, scenario: ssp370}
  ssp585: {collection: cmip6-global, scenario: ssp585}
  rcp45: {collection: cmip5-global, scenario: rcp45}
  rcp85: {collection: cmip5-global, scenario: rcp85}
  europe: {collection: cmip6-europe, scenario: ssp245}

observations:
  hadcrut5: {collection: hadcrut5}
  gistemp: {collection: gistemp}
  noaa: {collection: noaaglobaltemp}
  berkeley: {collection: berkeley}
  hadcrut5-europe: {collection: hadcrut5-europe}
  hadcrut5-2025: {collection: hadcrut5-2025}
  noaa-2025: {collection: noaaglobaltemp-2025}
  berkeley-2025: {collection: berkeley-2025}

diagnostics:
  trend: {statistic: trend, period: [1981, 2024], label: "Global temperature trend, 1981–2024"}
  warming-2060:
    {statistic: mean, period: [2041, 2060], baseline: [1995, 2014], label: Warming in 2041–2060}
  warming-2100:
    {statistic: mean, period: [2081, 2100], baseline: [1995, 2014], label: Warming in 2081–2100}
  course: &since-1900
    {statistic: series, baseline: [1850, 1900], coverage: 0.95, label: Warming since 1850–1900}
  year-of-1.5: &crossing
    <<: *since-1900
    statistic: crossing
    above: 1.5
    window: 20
    label: Middle of the first 20 years at 1.5 K
  year-of-2: {<<: *crossing, above: 2, label: Middle of the first 20 years at 2 K}
  europe-2100:
    statistic: mean
    regions: [EU]
    period: [2081, 2100]
    baseline: [1995, 2014]
    label: Warming of Europe in 2081–2100
  warming-2024:
    statistic: mean
    period: [2015, 2024]
    baseline: [1961, 1990]
    label: Warming from 1961–1990 to 2015–2024
  ecs: {statistic: ecs} # Gregory regression of the abrupt-4xCO2 runs
  tcr: {statistic: tcr}

analyses:
  # Without `predictors`, an analysis reads the whole record, and `trajectory` leads.
  ssp245-2100:
    <<: &projection
      observations: [hadcrut5, noaa, berkeley]
    title: Warming in 2081–2100 under SSP2-4.5
    ensemble: ssp245
    target: warming-2100
    also: &course [course, year-of-1.5, year-of-2]
    other_generation: rcp45
    hindcast: {record: [1850, 1990], target: warming-2024}
    variants:
      records to 2025: {observations: [hadcrut5-2025, noaa-2025, berkeley-2025]}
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
    other_generation: rcp45
    published:
      - <<: *ar6
        values: {p05: 0.78, p50: 1.12, p95: 1.57}

  ssp126-2100:
    <<: *projection
    title: Warming in 2081–2100 under SSP1-2.6
    ensemble: ssp126
    target: warming-2100
    also: *course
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
    also: *course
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
    also: *course
    other_generation: rcp85
    published:
      - <<: *ar6
        values: {p05: 2.44, p50: 3.5, p95: 4.82}

  ssp585-2060:
    <<: *projection
    title: Warming in 2041–2060 under SSP5-8.5
    ensemble: ssp585
    target: warming-2060
    other_generation: rcp85
    published:
      - <<: *ar6
        values: {p05: 1.08, p50: 1.54, p95: 2.08}

  europe:
    title: Warming of Europe in 2081–2100 under SSP2-4.5
    ensemble: europe
    observations: [hadcrut5, noaa, berkeley, hadcrut5-europe]
    record: {source: ssp245} # the global mean of the same runs
    target: europe-2100
    variants:
      the global record alone: {record.regional: false}

  ecs: &sensitivity
    title: Equilibrium climate sensitivity
    ensemble: ssp245
    observations: [hadcrut5, gistemp, noaa, berkeley]
    predictors: [trend]
    other_generation: rcp45
    target: ecs
    published:
      - &assessed
        source: IPCC AR6 WG1, chapter 7 (assessed)
        label: IPCC AR6
        inputs: from a language model's memory, unchecked
        values: {p05: 2.0, p17: 2.5, p50: 3.0, p83: 4.0, p95: 5.0}

  ecs-pooled:
    <<: *sensitivity
    title: Equilibrium climate sensitivity, from CMIP5 and CMIP6 together
    ensemble: [rcp45, ssp245]
    other_generation: null

  tcr:
    <<: *sensitivity
    title: Transient climate response
    target: tcr
    other_generation: null
    published:
      - <<: *assessed
        values: {p05: 1.2, p17: 1.4, p50: 1.8, p83: 2.2, p95: 2.4}

lead: {analysis: ssp245-2100, figure: all-analyses-scenarios}
