title: "Annan et al. 2020: what variability can tell of sensitivity"
description: >-
  A noisy energy-balance model shows how much could be learnt from the variability of global
  temperature if the model were perfect. Runs of climate models show how far it is from that.

ensembles:
  cmip5: {collection: cmip5-global}
  cmip5-rcp85: {collection: cmip5-global, scenario: rcp85}
  cmip6: {collection: cmip6-global, members: first}
  schlund: {collection: schlund2020}

observations:
  hadcrut5: {collection: hadcrut5}
  forcing: {collection: igcc-forcing}

diagnostics:
  tas: {statistic: series}
  control: {statistic: series, experiment: piControl, period: {first: 150}}
  ecs: {statistic: value, variable: ecs, source: schlund}
  co2: {statistic: series, variable: CO2}
  gases: {statistic: series, variable: nonco2wmghg}
  ozone: {statistic: series, variable: O3}
  aerosol: {statistic: series, variable: aerosol}
  minor: {statistic: series, variable: minor}
  solar: {statistic: series, variable: solar}
  volcanic: {statistic: series, variable: volcanic}

analyses:
  unforced:
    kind: variability-psi
    title: Sensitivity from a supposed Ψ of 150 unforced years
    description: >-
      The paper's experiment, with its forward step. Nothing is observed here. The climate models'
      values are from the first 150 years of their control runs.
    inputs: "the parameters are model-recalled; the spreads of capacity and noise are substituted"
    period: [1, 150]
    detrend: false
    prior: &prior {distribution: uniform, loc: 0, scale: 10}
    values: [0.1, 0.05, 0.15, 0.2]
    models:
      two layers: &paper
        step: euler
        upper_capacity: 7.3
        deep_capacity: 106
        exchange: 0.7
        efficacy: 1.3
        forcing_2x: 3.7
        noise: 0.05
      uncertain parameters: &uncertain
        <<: *paper
        upper_capacity: {loc: 7.3, scale: 1.1, lower: 0}
        exchange: {loc: 0.7, scale: 0.2, lower: 0}
        efficacy: {loc: 1.3, scale: 0.3, lower: 0}
        noise: {loc: 0.05, scale: 0.01, lower: 0}
      one layer: {<<: *paper, exchange: 0}
    ensembles:
      cmip5: {series: control, sensitivity: ecs}
      cmip6: {series: control, sensitivity: ecs}
    variants:
      exact step: {models: {two layers: {<<: *paper, step: exact}}}
      annual means: {models: {two layers: {<<: *paper, step: annual-mean}}}
    published:  # round numbers, so 15% is allowed
      - &around
        source: Annan, BlueSkiesResearch.org.uk
        method: two layers
        quantity: mean of Ψ at S = 1
        values: {value: 0.05}
        tolerance: 0.0075
      - {<<: *around, quantity: mean of Ψ at S = 2.5, values: {value: 0.10}, tolerance: 0.015}
      - {<<: *around, quantity: mean of Ψ at S = 5, values: {value: 0.15}, tolerance: 0.0225}
      - {<<: *around, quantity: mean of Ψ at S = 10, values: {value: 0.20}, tolerance: 0.03}

  whole-series:
    kind: variability-series
    title: Sensitivity from the whole of 150 unforced years
    description: >-
      The most that could be learnt: the model is perfect, only S is unknown, and there is no
      observational error. Percentiles are means over 2,000 simulated series.
    inputs: the parameters are model-recalled
    period: [1, 150]
    model: *paper
    prior: *prior
    truths: [2.5, 1, 5]
    published:
      - source: Annan et al. 2020, from 20 series
        label: Annan et al. 2020, true S = 2.5
        values: {p05: 1.9, p95: 6.8}
        tolerance: 0.2

  forced:
    kind: variability-psi
    title: Ψ under historical forcing (an illustration)
    description: >-
      Ψ in detrended 55-year windows, as in Cox et al. 2018. This is no reproduction: the paper's
      forcing and its scalings are not known to us, and with the full volcanic forcing the simple
      model's Ψ is well above that of climate models. The range of the factor on volcanic forcing was
      chosen knowing that, so its better agreement with them is no independent test.
    inputs: "the parameters are model-recalled; the forcing and its spreads are substituted"
    period: [1880, 2014]
    window: 55
    runs: 2000
    prior: *prior
    observed: {observations: hadcrut5, diagnostic: tas}
    forcing: &forcing
      co2: {observations: forcing, diagnostic: co2}
      gases: {observations: forcing, diagnostic: gases}
      ozone: {observations: forcing, diagnostic: ozone}
      aerosol: {observations: forcing, diagnostic: aerosol}
      minor: {observations: forcing, diagnostic: minor}
      solar: {observations: forcing, diagnostic: solar}
      volcanic: {observations: forcing, diagnostic: volcanic}
    models:
      uncertain parameters: &forced
        <<: *uncertain
        step: annual-mean
        scales:
          aerosol: {loc: 1, scale: 0.4}
          volcanic: {distribution: uniform, loc: 0, scale: 1.25}
      known parameters: {<<: *paper, step: annual-mean}
    ensembles:
      cmip5-rcp85: {series: tas, sensitivity: ecs}
      cmip6: {series: tas, sensitivity: ecs}

  observed-series:
    kind: variability-series
    title: Sensitivity from the whole observed record (an illustration)
    description: >-
      The exact likelihood of HadCRUT5 under the forced two-layer model, so both the trend and the
      variability count. The model has no El Niño, and no pattern effect beyond its efficacy.
    inputs: "the parameters are model-recalled; the forcing and its spreads are substituted"
    period: [1850, 2024]
    draws: 2048
    prior: *prior
    observed: {observations: hadcrut5, diagnostic: tas}
    forcing: *forcing
    model:
      <<: *forced
      forcing_2x: 3.93  # to suit this forcing
      noise: {distribution: uniform, loc: 0.02, scale: 0.18}
    error: {distribution: uniform, loc: 0, scale: 0.1}
