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
    title: What sensitivity do five decades of surface temperature and ocean heat give?
    description: >-
      The main setting follows the periods of Forest et al. 2006. No setting here is a best estimate
      of sensitivity: the model's feedback is constant, global means barely separate sensitivity
      from aerosol forcing, and the fits prefer far weaker aerosol cooling than AR6's −1.41 W m⁻².
      Unlike the paper's, our objective prior keeps rising with sensitivity where the ocean barely
      mixes (Figure 1). The very close fit of the main setting is peculiar to its five decades
      (Figure 3).
    inputs: >-
      simulator substituted;
      ocean error and doubling forcing from a language model's memory, unchecked
    headline: objective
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
    prior_at: [[3, 0], [10, 0], [5, 4]]
    variants:
      4 EOFs: {observables.surface.truncation: 4}
      3 EOFs: {observables.surface.truncation: 3}
      1936-1985: {observables.surface.period: [1936, 1985], observables.surface.baseline: [1896, 1985]}
      1956-2005: {observables.surface.period: [1956, 2005], observables.surface.baseline: [1916, 2005]}
      1902-2001, 9 EOFs: &revised
        observables.surface.period: [1902, 2001]
        observables.surface.baseline: null
        observables.surface.truncation: 9
      1902-2001, 9 EOFs, uncertain forcing and temperature:
        <<: *revised
        inputs: >-
          simulator substituted;
          ocean error and doubling forcing from a language model's memory, unchecked;
          added errors illustrative
        simulator.forcing: null
        simulator.scaled.others: {data: ar6, add: total, subtract: aerosol}
        parameters.others: {range: [0.65, 1.35], step: 0.05, measured: {mean: 1, sd: 0.1}}
        parameters.S.step: 0.2
        parameters.k.range: [0, 3]
        parameters.aerosol.step: 0.1
        observables.surface.sd: 0.03
        observables.surface.scale_sd: 0.05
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
      S up to 10 K: {parameters.S.range: [0.5, 10]}
    published:  # of another simulator and other diagnostics, so none has a tolerance
      - {source: Forest et al. 2006, label: Forest et al. 2006, method: uniform, quantity: S, values: {p05: 2.1, p95: 8.9}}
      - {source: "Lewis 2013, the same data", label: Lewis 2013, quantity: S, values: {p05: 2.0, p95: 3.6}}
      - source: Lewis 2013, revised diagnostics
        label: Lewis 2013
        variant: 1902-2001, 9 EOFs
        quantity: S
        values: {p05: 1.2, p50: 1.6, p95: 2.2}
      - source: Lewis 2013, revised diagnostics with uncertain forcing and temperature
        label: Lewis 2013
        variant: 1902-2001, 9 EOFs, uncertain forcing and temperature
        quantity: S
        values: {p05: 1.0, p95: 3.0}

lead:
  analysis: calibration
  figure: figure-2
  finding: >-
    The objective prior lowers the 95% point from {uniform} K to {objective} K. The study shows the
    method on a simple model, and none of its settings is a best estimate of sensitivity.
  numbers:
    - {label: uniform, analysis: calibration, method: uniform, quantity: S, column: p95}
    - {label: objective, analysis: calibration, method: objective, quantity: S, column: p95}

claims:
  - text: The objective prior gives a much lower upper bound than a uniform one.
    check: {label: the objective 95% bound, analysis: calibration, quantity: S, column: p95}
    below: {label: the uniform prior's 83% bound, analysis: calibration, method: uniform, quantity: S, column: p83}
  - text: The objective prior is almost zero where the ocean mixes strongly.
    check:
      label: its share of the peak at 5 K and k = 4
      analysis: calibration
      quantity: prior at S = 5, k = 4
      column: value
    below: 0.01
  - text: The objective prior tails off at high sensitivity even where the ocean barely mixes.
    check:
      label: without mixing, its share of the peak at 10 K
      analysis: calibration
      quantity: prior at S = 10, k = 0
      column: value
    below: {label: that at 3 K, analysis: calibration, quantity: "prior at S = 3, k = 0", column: value}
  - text: With the record to 2001, the median falls to about 1.6 K, below the earlier range of 2.0 to 3.6 K.
    check: {label: the median for 1902–2001, analysis: calibration, variant: "1902-2001, 9 EOFs", quantity: S}
    below: 2.0
  - text: Allowing for uncertain forcing and temperature raises the upper bound.
    check:
      label: the 95% bound with those errors
      analysis: calibration
      variant: 1902-2001, 9 EOFs, uncertain forcing and temperature
      quantity: S
      column: p95
    above: {label: that without them, analysis: calibration, variant: "1902-2001, 9 EOFs", quantity: S, column: p95}

figures:
  paper:  # the numbers are ours
    1:
      caption: >-
        The objective prior over sensitivity and the root of ocean diffusivity, k, at the most
        probable aerosol forcing: (a) as a map, with a red line around 90% of the posterior and
        the prior's value at three dots, and (b) at fixed values of k. As in the paper, it almost vanishes where the ocean mixes
        strongly. Unlike the paper's, it peaks at the highest sensitivity where k is zero. Without
        a deep ocean our model's warming keeps growing with sensitivity, and so do the effects of
        mixing and of aerosols on it. The prior rises with each of these effects, and together they
        outweigh the fading effect of sensitivity itself. With a little mixing it does tail off.
        Whether the paper's model differs for this reason is unknown, since its runs are not public.
      status: differs
      panels:
        - {analysis: calibration, figure: factor, options: {cuts: [0, 0.2, 0.5, 1, 2, 4]}}
    2:
      caption: >-
        The three parameters from the surface temperature of 1946–1995 and the ocean's gain of heat,
        under the objective and the uniform prior. The profile likelihood needs no prior, and is
        scaled to the same height. Dots are medians, thick bars 17–83% ranges and thin bars 5–95%
        ranges; for the profile they are its peak and confidence intervals, and an arrow marks a
        limit beyond the grid. The objective prior removes the long tail of high sensitivity, as it
        did between the published ranges (black) of Forest et al. 2006, with a uniform prior, and
        Lewis 2013. Those rest on another model and on latitude bands. The uniform prior's second
        peak in (c) is that tail: high sensitivity needs strong aerosol cooling. The curves of (c)
        stop where the grid ends, at 0.5 W m⁻².
      status: other data
      panels:
        - {analysis: calibration, figure: marginals}
    3:
      caption: >-
        Simulated against observed, a figure of our own: (a) five decadal means of global surface
        temperature, and (b) the ocean's gain of heat. Red is the best fit, and shading the 5–95%
        range under the objective prior. Error bars hold the variability of CMIP6 control runs, and
        for the ocean the error of measurement. Three parameters fit these six values improbably
        closely. That is peculiar to these decades: ten years earlier the squared residual is a
        hundred times larger, and ten years later nine times. So it is largely chance, and no
        support for the model.
      panels:
        - {analysis: calibration, figure: fit}
