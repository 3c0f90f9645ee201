title: "Lewis 2014: how much of a sensitivity estimate is the prior?"
description: >-
  The two observations of Frame et al. 2005 and a diffusive-ocean model give one likelihood. Every
  prior is applied to it, beside a confidence interval that needs none.

observations:
  ar5: {collection: ar5-forcing}

diagnostics:
  co2: {statistic: series, variable: CO2}
  other-gases: {statistic: series, variable: GHG.Other}

analyses:
  priors:
    kind: priors-compared
    title: What sensitivity do attributable warming and the ocean's heat capacity give?
    description: >-
      The paper's distribution of attributable warming was not available. The main setting uses one
      fitted to the 10, 50 and 90% points of Frame et al. 2005, so agreement with those is no test;
      the differences between the methods are. The variant "unfitted warming" uses a later
      attribution result instead, with nothing tuned, and its median is well above the published one.
    inputs: >-
      warming fitted to the published range;
      heat content from a language model's memory, unchecked; forcing substituted
    headline: jeffreys
    simulator:
      forcing: {data: ar5, add: [co2, other-gases]}
      forcing_2x: 3.71
      depth: 75
      ocean_fraction: 1
    parameters:
      S: {range: [0.1, 20], step: 0.05, bounds: [0, null], units: K, label: Climate sensitivity}
      k: {range: [0, 5], step: 0.05, bounds: [0, null], units: cm/√s, label: Root of ocean diffusivity}
    warming: {period: [1900, 1999], median: 0.84, log_sd: 0.275}
    heat_capacity: {period: [1957, 1994], heat: 144.7, heat_sd: 45, warming: 0.338, warming_sd: 0.066}
    prior_at: [[5, 2.5]]
    coverage:
      truths: [[1.5, 0.4], [2.4, 0.4], [3, 0.8], [5, 0.4], [8, 0.6]]
      draws: 1000
    variants:
      unfitted warming:  # 5-95%: 0.73 to 1.27 K, after Allen et al. 2009
        warming: {period: [1900, 1999], median: 0.97, log_sd: 0.1683}
        inputs: warming and heat content from a language model's memory, unchecked; forcing substituted
      corrected heat content:  # 144.7 ZJ over 43 years, scaled to the 37 of the warming
        heat_capacity.heat: 124.5
      likelihood recovered from the density:
        heat_capacity.recover_over: [0, 3]
      S up to 10 K:
        parameters.S.range: [0.1, 10]
      S up to 50 K:
        parameters.S.range: [0.1, 50]
    published:  # each tolerance is half the last published digit
      - {source: Lewis 2014, label: Lewis 2014, values: {p50: 2.4}, tolerance: 0.05, status: fitted}
      - source: Lewis 2014
        label: Lewis 2014
        variant: corrected heat content
        values: {p50: 2.2}
        tolerance: 0.05
        status: fitted
      # This variant rests on a later estimate of the warming than the paper's.
      - {source: Lewis 2014, variant: unfitted warming, values: {p50: 2.4}, status: other data}
      - source: Lewis 2014
        label: Lewis 2014 (unchecked)
        values: {p05: 1.2, p95: 5.2}
        tolerance: 0.05
        status: fitted
        inputs: &memory published range from a language model's memory, unchecked
      - source: 'Lewis 2014: "almost 50%" higher'
        quantity: uniform / jeffreys, p50
        values: {value: 1.5}
        tolerance: 0.05
      - source: 'Lewis 2014: "nearly three" times'
        quantity: uniform / jeffreys, p95
        values: {value: 3}
        tolerance: 0.5
      - source: Frame et al. 2005
        label: Frame et al. 2005 (unchecked)
        method: no-jacobian
        values: {p05: 1.2, p95: 11.8}
        tolerance: 0.05
        inputs: *memory

lead:
  analysis: priors
  figure: figure-2
  finding: >-
    The prior decides the upper bound. From the same observations, the 95% point is {Jeffreys} K under
    Jeffreys' prior and {uniform} K under one that is uniform in sensitivity.
  numbers:
    - {label: Jeffreys, analysis: priors, method: jeffreys, quantity: S, column: p95}
    - {label: uniform, analysis: priors, method: uniform, quantity: S, column: p95}

claims:
  - text: A prior that is uniform in sensitivity raises the median by almost a half.
    check: {label: the ratio of the medians, analysis: priors, quantity: "uniform / jeffreys, p50", column: value}
    above: 1.4
    below: 1.5
  - text: That prior nearly triples the 95% bound.
    check: {label: the ratio of the 95% bounds, analysis: priors, quantity: "uniform / jeffreys, p95", column: value}
    above: 2.5
    below: 3
  - text: A confidence interval, which needs no prior, nearly equals the range under Jeffreys' prior.
    check: {label: the ratio of their 95% limits, analysis: priors, quantity: "profile / jeffreys, p95", column: value}
    above: 0.9
    below: 1.1
  - text: Frame and Allen's own version of the uniform prior, which lacks the Jacobian, more than doubles the 95% bound.
    check: {label: the ratio of the 95% bounds, analysis: priors, quantity: "no-jacobian / jeffreys, p95", column: value}
    above: 2
  - text: At 5 K and middling diffusivity, Jeffreys' prior is under a hundredth of its peak.
    check: {label: its share of the peak, analysis: priors, quantity: "prior at S = 5, k = 2.5", column: value}
    below: 0.01
  - text: Correcting the ocean's gain of heat lowers the median.
    check: {label: the corrected median, analysis: priors, variant: corrected heat content, quantity: S}
    below: {label: the original median, analysis: priors, quantity: S}

figures:
  paper:  # numbered as in Lewis's own summary of the paper, of 30 July 2014
    1:
      caption: >-
        Climate sensitivity under the four priors of Frame and Allen, computed as they did, with the
        observables' probability densities in place of likelihoods. Their prior that is uniform in
        the observables is then a transformation of variables. Upright bars mark the 95% bounds.
        Their order recurs. But the prior that is uniform in sensitivity does not double the bound,
        as it does in the original, and ours is well below the 11.8 K of Frame et al. 2005 (marker),
        a value from a language model's memory, unchecked. TCR is the transient climate response.
      status: differs
      panels:
        - analysis: priors
          figure: bounds
          options:
            methods: [no-jacobian, no-jacobian-feedback, transformation, no-jacobian-tcr]
            up_to: 12.5
    2:
      caption: >-
        Climate sensitivity from the same two observations by five methods. Jeffreys' prior and the
        transformation of variables coincide, and the profile likelihood, which needs no prior,
        nearly does. A uniform prior gives a long upper tail. The grey line takes the observables'
        densities for likelihoods, as Frame et al. 2005 did; their own curve is not available.
        Whiskers end at 5 and 95%, boxes at 10 and 90%, and bars are medians (for the profile,
        confidence limits and the peak). All count the probability up to 20 K. Markers under a box
        are a published median (triangle) and 5–95% ranges; the ranges are from a language model's
        memory, unchecked. Although our warming is fitted to Frame's range, each misses ours by more
        than its rounding. With a later estimate of the warming and nothing fitted, our median is
        2.8 K.
      status: differs
      panels:
        - analysis: priors
          figure: densities
          options:
            methods: [uniform, jeffreys, transformation, profile, no-jacobian]
            up_to: 15
    3:
      caption: >-
        Jeffreys' prior for sensitivity and the root of ocean diffusivity, k, on a logarithmic
        scale: (a) as a map, with a red line around 90% of the posterior, and (b) at fixed values of
        k. As published, it peaks sharply where both are low, and at 5 K and middling k (dot) it is
        under a hundredth of its peak. The peak is in the grid's corner, so that share depends on
        where the grid starts.
      status: unchecked input
      panels:
        - {analysis: priors, figure: prior, options: {cuts: [0, 0.5, 1, 2.5, 5]}}
