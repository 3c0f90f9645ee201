title: "Annan et al. 2020: what variability can tell of sensitivity"
description: >-
  A noisy energy-balance model shows how much could be learnt from the variability of global
  temperature if the model were perfect. Runs of climate models show how far it is from that.

lead:
  analysis: whole-series
  figure: figure-3
  finding: >-
    Variability says little about sensitivity. Even with a perfect model and 150 years that are
    observed without error, a high value usually cannot be ruled out.

claims:
  - text: With a deep ocean, Ψ is not linear in sensitivity, but flattens at high values.
    check:
      {label: the mean Ψ at 10 K, analysis: unforced, column: value, method: two layers,
       quantity: mean of Ψ at S = 10}
    below:
      {label: the line fitted from 2 to 5 K, analysis: unforced, column: value,
       quantity: Ψ on the line at S = 10}
  - text: The scatter of Ψ grows with sensitivity.
    check: &scatter
      {label: the SD of Ψ at 5 K, analysis: unforced, column: value, method: two layers,
       quantity: sd of Ψ at S = 5}
    above: {<<: *scatter, label: that at 2.5 K, quantity: sd of Ψ at S = 2.5}
  - text: A moderate Ψ gives a skewed posterior, with a tail towards high sensitivity.
    check: {label: the mean sensitivity given Ψ = 0.1 K, analysis: unforced, column: mean}
    above: {label: the median, analysis: unforced}
  - text: Even a perfect model and 150 perfect years cannot usually rule out a high sensitivity.
    check:
      {label: the mean 95% bound when the truth is 2.5 K, analysis: whole-series, column: p95}
    above: 4.5
  - text: How the forced response is removed matters less than the scatter between samples does.
    check:
      {label: the largest gap between the three mean lag-1 autocorrelations, column: value,
       analysis: autocorrelation, quantity: largest gap between the mean lag-1 autocorrelations}
    below: {label: the SD between detrended stretches, analysis: autocorrelation, column: sd}

figures:
  # The other main figures would repeat the paper's.
  which: [psi, posteriors, distributions]
  paper:  # in the order of James Annan's blog; the journal's numbers may be others
    "1":
      status: differs
      caption: >-
        The variability statistic Ψ against sensitivity in 150 unforced years of a simple model, as
        the mean and ±2 SD of 4,000 runs. With a deep ocean (two layers), Ψ falls away from a line
        fitted between 2 and 5 K, and its scatter grows. Diamonds are the round values that the
        authors quote for two layers. They fitted their line by eye, and ours is by least squares.
        One thing differs: their one-layer means lie on a straight line, and ours bend, because 150
        years is short beside that model's memory at high sensitivity. Its symbols are
        shifted a little to the left, and its longest bars are cut.
      panels:
        - analysis: unforced
          figure: psi
          options: {models: [two layers, one layer], ensembles: []}
    "2":
      status: unchecked input
      caption: >-
        Sensitivity given four supposed values of Ψ, under a uniform prior from 0 to 10 K.
        For the solid curves, all else is known, and only the lowest Ψ bounds sensitivity closely.
        The dotted curve is that lowest case with the ocean's parameters and the noise uncertain.
        Bars beneath the curves are 5–95% ranges, and their dots medians.
      panels:
        - analysis: unforced
          figure: posteriors
          options:
            methods:
              - two layers, Ψ = 0.05
              - two layers, Ψ = 0.1
              - two layers, Ψ = 0.15
              - two layers, Ψ = 0.2
              - uncertain parameters, Ψ = 0.05
    "3":
      status: unchecked input
      caption: >-
        Sensitivity from every year of a simulated 150-year series, when the model is perfect and
        nothing else is uncertain. Each panel has the posteriors of 20 series and the truth
        (dashed). Its bar is the mean 5–95% range of 2,000 series, with the mean median as a dot.
        Triangles mark the paper's typical range.
      panels: [{analysis: whole-series, figure: replicates}]
    "4":
      status: other data
      caption: >-
        Ψ in detrended 55-year windows of 1880–2014 against sensitivity, as the mean and ±2 SD of
        2,000 runs of the simple model under historical forcing. Crosses are CMIP5 runs, and the
        level line is HadCRUT5. The forcing and the runs are not the paper's. Our mean Ψ lies
        above most of the climate models. The uncertain case scales the volcanic forcing by a range
        that was chosen knowing this, so it is no test that its bars reach them. Squares are
        shifted a little to the left.
      panels: [{analysis: forced, figure: psi, options: {ensembles: [CMIP5-rcp85]}}]
    "5":
      status: other data
      caption: >-
        Autocorrelation of annual global temperature against lag in 55-year stretches of
        MPI-ESM1-2-LR: historical runs of 1905–2014 less a linear trend, the same less the mean of
        all members, and the control run. Thick lines are means, and thin lines eight stretches of each.
        The diamond is the value of about 0.5 that Annan's blog reports for all three ways, from
        another version of the model with 100 members.
      panels: [{analysis: autocorrelation, figure: lags}]

ensembles:
  CMIP5: {collection: cmip5-global}
  CMIP5-rcp85: {collection: cmip5-global, scenario: rcp85}
  CMIP6: {collection: cmip6-global, members: first}
  large: {collection: cmip6-global, models: [MPI-ESM1-2-LR]}
  schlund: {collection: schlund2020}

observations:
  HadCRUT5: {collection: hadcrut5}
  forcing: {collection: igcc-forcing}

diagnostics:
  tas: {statistic: series}
  control: {statistic: series, experiment: piControl, period: {first: 150}}
  whole-control: {statistic: series, experiment: piControl}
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
    title: What sensitivity would Ψ = 0.1 K in 150 unforced years imply?
    description: >-
      Ψ measures the size and the persistence of year-to-year changes in global temperature, and
      0.1 K is what a sensitivity of 2.5 K gives on average. This is the paper's experiment, with
      its forward step: nothing is observed. The climate models' values are from the first 150
      years of their control runs.
    inputs: >-
      the parameters are from a language model's memory, unchecked;
      the spreads of capacity and noise are substituted
    period: [1, 150]
    detrend: false
    prior: &prior {distribution: uniform, loc: 0, scale: 10}
    values: [0.1, 0.05, 0.15, 0.2]
    fit_between: [2, 5]
    thresholds: [4.5]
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
      CMIP5: {series: control, sensitivity: ecs}
      CMIP6: {series: control, sensitivity: ecs}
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
    title: What would all of 150 unforced years say of a sensitivity that is truly 2.5 K?
    description: >-
      The most that could be learnt: the model is perfect, only S is unknown, and there is no
      observational error. Percentiles are means over 2,000 simulated series.
    inputs: the parameters are from a language model's memory, unchecked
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
    title: What sensitivity does the observed Ψ imply in the simple model? (An illustration)
    description: >-
      Ψ in detrended 55-year windows, as in Cox et al. 2018. This is no reproduction: the paper's
      forcing and its scalings are not known to us, and with the full volcanic forcing the simple
      model's Ψ is well above that of climate models. The range of the factor on volcanic forcing was
      chosen knowing that, so its better agreement with them is no independent test.
    inputs: >-
      the parameters are from a language model's memory, unchecked;
      the forcing and its spreads are substituted
    period: [1880, 2014]
    window: 55
    runs: 2000
    prior: *prior
    observed: {observations: HadCRUT5, diagnostic: tas}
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
      CMIP5-rcp85: {series: tas, sensitivity: ecs}
      CMIP6: {series: tas, sensitivity: ecs}

  observed-series:
    kind: variability-series
    title: What sensitivity does the whole observed record imply? (An illustration)
    description: >-
      The exact likelihood of HadCRUT5 under the forced two-layer model, so both the trend and the
      variability count. The model has no El Niño, and no pattern effect beyond its efficacy.
    inputs: >-
      the parameters are from a language model's memory, unchecked;
      the forcing and its spreads are substituted
    period: [1850, 2024]
    draws: 2048
    prior: *prior
    observed: {observations: HadCRUT5, diagnostic: tas}
    forcing: *forcing
    model:
      <<: *forced
      forcing_2x: 3.93  # to suit this forcing
      noise: {distribution: uniform, loc: 0.02, scale: 0.18}
    error: {distribution: uniform, loc: 0, scale: 0.1}

  autocorrelation:
    kind: correlogram
    title: How persistent is global temperature once its trend is removed?
    description: >-
      Ψ treats a detrended historical record as unforced. One model with many members can test
      that, by removing the members' mean instead, and by its control run. Annan's blog used the 100
      members of the MPI Grand Ensemble; these are the CMIP6 runs of a later version.
    ensemble: large
    series: tas
    control: whole-control
    period: [1905, 2014]
    published:
      - &half
        source: Annan, BlueSkiesResearch.org.uk, from the MPI Grand Ensemble
        status: other data
        values: {mean: 0.5}
      - {<<: *half, method: members' mean removed}
      - {<<: *half, method: control run}
