title: An atlas of land warming, constrained by the observed record
description: >-
  CMIP6 warming over land, for the year and for DJF and JJA, under four scenarios and at four levels
  of global warming. It is constrained by the global temperature record since 1850, and tested on
  withheld models in each region.

diagnostics:
  warming: &warming
    regions: AR6-land # Choose the regions here, such as [MED], [NEU, WCE] or [Spain].
    cells: true
    surface: land
    statistic: mean
    period: [2081, 2100]
    baseline: [1995, 2014]
    label: Land warming
  at-level:
    <<: *warming
    period: {warming_level: 2, source: globe-585}
    baseline: [1850, 1900]
    coverage: 0.95 # The runs have no DJF of 1850.
    label: Land warming
  course: {<<: *warming, statistic: series, period: [1950, 2100], coverage: 0.95}
  year-of-1.5: &crossing
    statistic: crossing
    above: 1.5
    window: 20
    period: [1995, 2100]
    baseline: [1850, 1900]
    coverage: 0.95
    label: 1.5 K of global warming
  year-of-2: {<<: *crossing, above: 2, label: 2 K of global warming}
  year-of-3: {<<: *crossing, above: 3, label: 3 K of global warming}
  year-of-4: {<<: *crossing, above: 4, label: 4 K of global warming}

ensembles:
  # The IPCC Atlas's regional means. A country is made up of the regions that it lies in.
  land-126: &land {collection: cmip6-regions, scenario: ssp126, countries: approximate}
  land-245: {<<: *land, scenario: ssp245}
  land-370: {<<: *land, scenario: ssp370}
  land-585: {<<: *land, scenario: ssp585}
  # The global means of the same runs.
  globe-126: {collection: cmip6-global, scenario: ssp126}
  globe-245: {collection: cmip6-global, scenario: ssp245}
  globe-370: {collection: cmip6-global, scenario: ssp370}
  globe-585: {collection: cmip6-global, scenario: ssp585}

observations:
  hadcrut5: {collection: hadcrut5}
  noaa: {collection: noaaglobaltemp}
  berkeley: {collection: berkeley}

analyses:
  ssp245: &scenario
    title: Land warming in 2081–2100 under SSP2-4.5
    ensemble: land-245
    record: {source: globe-245}
    observations: &observed [hadcrut5, noaa, berkeley]
    methods: [trajectory]
    validation: &test {error_draws: 2} # So a region is tested alike, alone or among others.
    target: warming
    variants:
      DJF 2081-2100: &djf {diagnostics.warming.season: DJF}
      JJA 2081-2100: &jja {diagnostics.warming.season: JJA}
      annual 2041-2060: &early {diagnostics.warming.period: [2041, 2060]}
      DJF 2041-2060: {<<: [*djf, *early]}
      JJA 2041-2060: {<<: [*jja, *early]}
  ssp126:
    <<: *scenario
    title: Land warming in 2081–2100 under SSP1-2.6
    ensemble: land-126
    record: {source: globe-126}
  ssp370:
    <<: *scenario
    title: Land warming in 2081–2100 under SSP3-7.0
    ensemble: land-370
    record: {source: globe-370}
  ssp585:
    <<: *scenario
    title: Land warming in 2081–2100 under SSP5-8.5
    ensemble: land-585
    record: {source: globe-585}

  levels:
    title: Land warming at 2 K of global warming
    ensemble: land-585
    record: {source: globe-585}
    observations: *observed
    methods: [trajectory]
    validation: *test
    target: at-level
    variants:
      annual 1.5 K: &low {diagnostics.at-level.period.warming_level: 1.5}
      annual 3 K: &high {diagnostics.at-level.period.warming_level: 3}
      annual 4 K: &highest {diagnostics.at-level.period.warming_level: 4}
      DJF 1.5 K: {<<: [&level-djf {diagnostics.at-level.season: DJF}, *low]}
      DJF 2 K: *level-djf
      DJF 3 K: {<<: [*level-djf, *high]}
      DJF 4 K: {<<: [*level-djf, *highest]}
      JJA 1.5 K: {<<: [&level-jja {diagnostics.at-level.season: JJA}, *low]}
      JJA 2 K: *level-jja
      JJA 3 K: {<<: [*level-jja, *high]}
      JJA 4 K: {<<: [*level-jja, *highest]}

  early-dates: &dates
    title: When 2 K of global warming is reached under SSP2-4.5
    ensemble: globe-245
    observations: *observed
    methods: [trajectory]
    target: year-of-2
    variants:
      ssp126 1.5 K: {ensemble: globe-126, target: year-of-1.5}
      ssp245 1.5 K: {target: year-of-1.5}
      ssp370 1.5 K: {ensemble: globe-370, target: year-of-1.5}
      ssp585 1.5 K: {ensemble: globe-585, target: year-of-1.5}
      ssp126 2 K: {ensemble: globe-126}
      ssp370 2 K: {ensemble: globe-370}
      ssp585 2 K: {ensemble: globe-585}
  late-dates:
    <<: *dates
    title: When 3 K of global warming is reached under SSP3-7.0
    ensemble: globe-370
    target: year-of-3
    variants:
      # No run of SSP1-2.6 reaches 4 K, so that can be neither a `target` nor tested.
      ssp126 3 and 4 K: {ensemble: globe-126, also: [year-of-4]}
      ssp245 3 K: {ensemble: globe-245}
      ssp585 3 K: {ensemble: globe-585}
      ssp245 4 K: {ensemble: globe-245, target: year-of-4}
      ssp370 4 K: {target: year-of-4}
      ssp585 4 K: {ensemble: globe-585, target: year-of-4}

  spread:
    kind: spread
    title: Where the spread in annual land warming comes from
    ensembles: [land-126, land-245, land-370, land-585]
    global_means: [globe-126, globe-245, globe-370, globe-585]
    observations: *observed
    series: course
    target: warming
    window: 20

lead: {figure: all-analyses-scenarios}
