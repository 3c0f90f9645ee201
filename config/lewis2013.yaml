title: "Lewis 2013: objective calibration of sensitivity, ocean diffusivity and aerosol forcing"
description: >-
  The method of Forest et al. 2006 and Lewis 2013 on real observations, with a diffusive-ocean model
  and CMIP6 control runs. The papers' runs of the MIT 2D model are not public, and they compared
  latitude bands, so their numbers are context, not targets.

ensembles:
  cmip6: {collection: cmip6-global, physics: pool}

observations:
  ar6: {collection: ar6-forcing}
  igcc: {collection: igcc-temperature}
  ar6-heat: {collection: ar6-heat}

diagnostics:
  total: {statistic: series, variable: total}
  aerosol: {statistic: series, variable: aerosol}
  temperature: {statistic: series, variable: tas}
  heat: {statistic: series, variable: Central Estimate Full-depth}
  control-temperature: {statistic: series, variable: tas, experiment: piControl}
  control-radiation: {statistic: series, variable: rtnt, experiment: piControl}

analyses:
  calibration:
    kind: calibration
    title: Five decades of surface temperature and the ocean's gain of heat
    description: >-
      The main setting follows the periods of Forest et al. 2006. No setting here is a best estimate
      of sensitivity: the model's feedback is constant, global means barely separate sensitivity
      from aerosol forcing, and the fits prefer far weaker aerosol cooling than AR6's -1.41 W m-2.
    inputs: simulator substituted; ocean error and doubling forcing model-recalled
    simulator:
      forcing: {data: ar6, add: total, subtract: aerosol}
      scaled:
        aerosol: {data: ar6, add: aerosol, reference: [1980, 1989]}
      forcing_2x: 3.93
      depth: 75
      ocean_fraction: 0.71
    parameters:
      S: {range: [0.5, 15], step: 0.1, bounds: [0, null], units: K, label: Climate sensitivity}
      k: {range: [0, 8], step: 0.1, bounds: [0, null], units: cm/√s, label: Root of ocean diffusivity}
      aerosol: {range: [-2.5, 0.5], step: 0.05, units: W m-2, label: 1980s aerosol forcing}
    control: {data: cmip6, surface: control-temperature, radiation: control-radiation}
    observables:
      # The papers' own choices: their F distribution, and no error in the observed temperature.
      surface:
        of: surface
        series: {data: igcc, add: temperature}
        period: [1946, 1995]
        baseline: [1906, 1995]
        truncation: 5
        law: student
      ocean:  # Levitus et al. 2005, in ZJ
        {of: heat, statistic: trend, period: [1955, 1998], years: 44, values: [145], sd: 45, law: gaussian}
    variants:
      4 EOFs: {observables.surface.truncation: 4}
      3 EOFs: {observables.surface.truncation: 3}
      1902-2001, 9 EOFs:
        observables.surface.period: [1902, 2001]
        observables.surface.baseline: null
        observables.surface.truncation: 9
      1860-2019, 15 EOFs: &modern
        observables.surface.period: [1860, 2019]
        observables.surface.baseline: null
        observables.surface.truncation: 15
        observables.ocean:  # in ZJ a year; the error is that of the record's two ends
          of: heat
          statistic: trend
          series: {data: ar6-heat, add: heat}
          period: [1971, 2018]
          years: 1
          sd: 1.43
          law: gaussian
      1860-2019, 8 EOFs: {<<: *modern, observables.surface.truncation: 8}
      1860-2019, 4 EOFs: {<<: *modern, observables.surface.truncation: 4}
      1860-2019, 15 EOFs, uncertain forcing and temperature:
        <<: *modern
        inputs: simulator substituted; doubling forcing model-recalled; added errors illustrative
        simulator.forcing: null
        simulator.scaled.others: {data: ar6, add: total, subtract: aerosol}
        parameters.others: {range: [0.65, 1.35], step: 0.05, measured: {mean: 1, sd: 0.1}}
        parameters.S.range: [0.5, 6]
        parameters.k.range: [0, 2]
        observables.surface.sd: 0.03
        observables.surface.scale_sd: 0.05
      S up to 10 K: {parameters.S.range: [0.5, 10]}
    published:
      - {source: Forest et al. 2006, label: Forest et al. 2006, method: uniform, quantity: S, values: {p05: 2.1, p95: 8.9}}
      - {source: "Lewis 2013, the same data", label: Lewis 2013, quantity: S, values: {p05: 2.0, p95: 3.6}}
      - source: Lewis 2013, revised diagnostics
        variant: 1902-2001, 9 EOFs
        quantity: S
        values: {p05: 1.2, p50: 1.6, p95: 2.2}
      - source: Lewis 2013, revised diagnostics with uncertain forcing and temperature
        variant: 1860-2019, 15 EOFs, uncertain forcing and temperature
        quantity: S
        values: {p05: 1.0, p95: 3.0}
