title: "Steele and Werndl 2013: calibration and confirmation with the same data"
description: >-
  One pass over the data both calibrates each model and weighs it against its rivals. The paper has
  no data, so the example's values are made up, and its two climate cases are redone with a
  diffusive-ocean model and today's records.

ensembles:
  cmip6: {collection: cmip6-global, physics: pool}

observations:
  ar6: {collection: ar6-forcing}
  igcc: {collection: igcc-temperature}

diagnostics:
  total: {statistic: series, variable: total}
  natural: {statistic: series, variable: total_natural}
  aerosol: {statistic: series, variable: aerosol}
  indirect: {statistic: series, variable: aerosol-cloud_interactions}
  temperature: {statistic: series, variable: tas}
  control-temperature: {statistic: series, variable: tas, experiment: piControl}

analyses:
  example:
    kind: confirmation
    title: A line or a parabola?
    description: >-
      y = alpha t + beta against y = alpha t² + beta, with alpha and beta each 1, 2, 3 or 4. The line
      fits better on average. If small slopes are more plausible, the same data confirm the
      parabola; if the past says nothing of the future, they confirm neither.
    inputs: made-up data in the example
    models:
      linear:
        simulator: {powers: {alpha: 1, beta: 0}}
        parameters: &four
          alpha: {values: [1, 2, 3, 4], label: "Coefficient, alpha"}
          beta: {values: [1, 2, 3, 4], label: "Intercept, beta"}
      quadratic:
        simulator: {powers: {alpha: 2, beta: 0}}
        parameters: *four
    observables:
      y: {times: [0, 0.5, 1, 1.5, 2], values: [1.8, 3.1, 3.9, 5.4, 6.6]}
    errors:
      gaussian: {kind: gaussian, sd: 1}
      autocorrelated: {kind: gaussian, sd: 1, autocorrelation: 0.6}
      within 1.25: {kind: tolerance, within: 1.25}
      within 0.75: {kind: tolerance, within: 0.75}
    catch_all: [0.05, 0.1, 0.5, 1]
    split: {first: 3, draws: 50000}
    variants:
      small slopes more plausible:
        models.linear.parameters.alpha.weights: [0.7, 0.1, 0.1, 0.1]
        models.quadratic.parameters.alpha.weights: [0.7, 0.1, 0.1, 0.1]
        split: null
      past half relevant: {relevance: 0.5, split: null}
      past irrelevant: {relevance: 0, split: null}

  natural-forcing:
    kind: confirmation
    title: Does natural forcing belong in the model?
    description: >-
      After Harvey and Kaufmann 2002, with their uniform priors. They found that only models with
      natural forcing fit best, and an aerosol forcing above −1.5 W m⁻²; they gave no Bayes factor.
      Independent annual errors are overconfident, and are here to show by how much.
    inputs: simulator substituted; doubling forcing from a language model's memory, unchecked
    models:
      all forcings:
        simulator:
          forcing: {data: ar6, add: total, subtract: aerosol}
          scaled: &aerosol
            aerosol: {data: ar6, add: aerosol, reference: [1990, 1990]}
          forcing_2x: 3.93
        parameters: &uniform
          S: {range: [1, 5], step: 0.1, units: K, label: Climate sensitivity}
          k: {range: [0, 3], step: 0.1, units: cm/√s, label: Root of ocean diffusivity}
          aerosol: {range: [-3, 0], step: 0.05, units: W m-2, label: 1990 aerosol forcing, thresholds: [-1.5]}
      anthropogenic:
        simulator:
          forcing: {data: ar6, add: total, subtract: [aerosol, natural]}
          scaled: *aerosol
          forcing_2x: 3.93
        parameters: *uniform
    control: {data: cmip6, surface: control-temperature}
    observables:
      decades: {of: surface, series: {data: igcc, add: temperature}, period: [1860, 1999], law: gaussian}
      years: {of: surface, series: {data: igcc, add: temperature}, period: [1860, 1999], years: 1}
    errors:
      control runs: {kind: control, observables: decades}
      doubled variance: {kind: control, observables: decades, inflation: 2}
      annual AR(1): {kind: gaussian, observables: years, sd: unknown, autocorrelation: 0.6}
      annual independent: {kind: gaussian, observables: years, sd: unknown}
    headline: [S, aerosol]
    catch_all: [0.0001, 0.01, 0.1, 0.5]
    variants:
      to 2019:
        observables.decades.period: [1860, 2019]
        observables.years.period: [1860, 2019]

  consistency:
    kind: confirmation
    title: Do the data favour a normal or a uniform prior on the indirect aerosol forcing?
    description: >-
      After Knutti et al. 2002. An instance survives if its mean misfit to the surface and ocean
      warming is within a tolerance, and keeps its prior weight. The two base models differ only in
      their prior, so any confirmation comes from which values they found plausible.
    inputs: >-
      simulator substituted; doubling forcing from a language model's memory, unchecked;
      errors illustrative
    models:
      normal prior:
        simulator: &indirect
          forcing: {data: ar6, add: total, subtract: indirect}
          scaled:
            indirect: {data: ar6, add: indirect, reference: [2000, 2000]}
          forcing_2x: 3.93
        parameters:
          indirect: &forcing
            range: [-4, 2]
            step: 0.05
            prior: {loc: -1, scale: 1}
            units: W m-2
            label: Indirect aerosol forcing in 2000
            thresholds: [-1.2, 0]
          S: &sensitivity {range: [1, 10], step: 0.1, units: K, label: Climate sensitivity}
          k: &oceans
            values: [0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5]
            units: cm/√s
            label: Root of ocean diffusivity
      uniform prior:
        simulator: *indirect
        parameters:
          indirect: {<<: *forcing, range: [-2, 0], prior: null}
          S: *sensitivity
          k: *oceans
    observables:
      surface:  # K a century
        {of: surface, statistic: trend, series: {data: igcc, add: temperature}, period: [1900, 2000], years: 100, sd: 0.1}
      ocean:  # ZJ in 40 years, at the rate of Levitus et al. 2005
        {of: heat, statistic: trend, values: [131.8], period: [1955, 1995], years: 40, sd: 45}
    errors:
      within 1 SD: {kind: tolerance, within: 1, misfit: mean}
      within 2 SD: {kind: tolerance, within: 2, misfit: mean}
      gaussian: {kind: gaussian}
    catch_all: [0.0001, 0.01, 0.1, 0.5]
    published:
      - {source: "Knutti et al. 2002, about 90%", quantity: indirect, values: {p05: -1.5, p95: 0.2}}

lead:
  analysis: natural-forcing
  figure: natural-forcing-bayes-factors
  finding: >-
    The global temperature record can both calibrate two models and favour one of them, here the one
    with the sun and volcanoes. How strongly it does so depends on what is assumed of the errors.

claims:
  - text: The data that calibrate two models can also confirm the one that fits better on average.
    check: &factor
      label: the Bayes factor for the line
      analysis: example
      method: gaussian
      quantity: B(linear / quadratic)
      column: value
    above: 1
  - text: Confirmation also depends on which values of the parameters were plausible beforehand.
    check: {<<: *factor, label: "if small slopes are more plausible, that factor", variant: small slopes more plausible}
    below: 1
  - text: The record confirms a model with natural forcing against one without (Harvey and Kaufmann 2002).
    check:
      label: the Bayes factor
      analysis: natural-forcing
      method: control runs
      quantity: B(all forcings / anthropogenic)
      column: value
    above: 1
  - text: The same record makes an aerosol forcing above −1.5 W m⁻² very likely.
    check:
      label: its probability
      analysis: natural-forcing
      method: all forcings, control runs
      quantity: P(aerosol > -1.5)
      column: value
    above: 0.9
  - text: A model that beats its rival need not be confirmed against models that nobody has thought of.
    check:
      label: with a 10% catch-all, the least Bayes factor for all forcings
      analysis: natural-forcing
      quantity: B(all forcings / all else), catch-all 0.1, lower
      column: value
    below: 1

figures:
  # The example's Bayes factors are in Figure 2.
  paper:  # the paper has no figures, so these are ours
    1:
      caption: >-
        The example's five made-up observations, with the best-fitting line (y = alpha t + beta)
        and parabola (y = alpha t² + beta) of the 16 that each model allows: alpha and beta are each
        1, 2, 3 or 4. Shading is the 5–95% range of each model once it is calibrated on
        these observations, under independent normal errors.
      panels:
        - {analysis: example, figure: fit, xlabel: "Time, t (no units)", ylabel: "Value, y (no units)"}
    2:
      caption: >-
        Bayes factors, which say how many times more probable the data are under the first model
        than under the second, for each assumption on the errors, on logarithmic axes. (a) In the made-up example, the
        verdict turns with the plausible slopes, and fades as the past becomes irrelevant to the future.
        "Within" means that no value misses by more than that. An arrow means that no parabola is consistent with the data. (b) Global temperature from 1860
        to 1999 (main setting) or 2019 always favours natural forcing, but the assumed errors decide
        how strongly. AR(1) errors are correlated from one year to the next.
      panels:
        - {analysis: example, figure: bayes-factors, title: A line or a parabola}
        - {analysis: natural-forcing, figure: bayes-factors, title: Natural forcing}
    3:
      caption: >-
        Confirmation against a rival, and against everything else. (a) Decadal global temperature,
        and the model with and without natural forcing, each calibrated on it (best fit and 5–95%
        range; S is sensitivity and k the root of ocean diffusivity). Error bars are the variability
        of CMIP6 control runs. (b) Bounds on each model's Bayes factor once a catch-all is admitted:
        the hypothesis that neither is true, with the stated probability given that this model is
        false. The catch-all may fit perfectly (left end) or not at all (right end), and a bar that
        spans 1 decides nothing.
      panels:
        - {analysis: natural-forcing, figure: fit, title: Against a rival}
        - {analysis: natural-forcing, figure: catch-all, title: Against everything else}
    4:
      caption: >-
        The catch-all on the paper's own case, the indirect aerosol forcing of Knutti et al. Each bar
        spans the least and the most that surface and ocean warming can say for a model against
        everything else. The two models differ only in their prior, and the uniform one is slightly
        favoured. A probability of 1% that neither is true is enough to leave it unconfirmed.
      panels:
        - {analysis: consistency, figure: catch-all}
