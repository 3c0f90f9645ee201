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
    title: Sensitivity from attributable warming and effective heat capacity
    description: >-
      The paper's distribution of attributable warming was not available. The main setting uses one
      fitted to the 10, 50 and 90% points of Frame et al. 2005, so agreement with those is no test;
      the differences between the methods are. The variant "unfitted warming" uses a later
      attribution result instead, with nothing tuned, and misses the published median.
    inputs: warming fitted to the published range; heat content model-recalled; forcing substituted
    simulator:
      forcing: {data: ar5, add: [co2, other-gases]}
      forcing_2x: 3.71
      depth: 75
      ocean_fraction: 1
    parameters:
      S: {range: [0.1, 20], step: 0.05, bounds: [0, null], units: K, label: Climate sensitivity}
      k: {range: [0, 5], step: 0.05, bounds: [0, null]}  # the root of ocean diffusivity
    warming: {period: [1900, 1999], median: 0.84, log_sd: 0.275}
    heat_capacity: {period: [1957, 1994], heat: 144.7, heat_sd: 45, warming: 0.338, warming_sd: 0.066}
    coverage:
      truths: [[1.5, 0.4], [2.4, 0.4], [3, 0.8], [5, 0.4], [8, 0.6]]
      draws: 1000
    variants:
      unfitted warming:  # 5-95%: 0.73 to 1.27 K, after Allen et al. 2009
        warming: {period: [1900, 1999], median: 0.97, log_sd: 0.1683}
        inputs: warming unfitted and model-recalled; heat content model-recalled; forcing substituted
      corrected heat content:  # 144.7 ZJ over 43 years, scaled to the 37 of the warming
        heat_capacity.heat: 124.5
      likelihood recovered from the density:
        heat_capacity.recover_over: [0, 3]
      S up to 10 K:
        parameters.S.range: [0.1, 10]
      S up to 50 K:
        parameters.S.range: [0.1, 50]
    published:
      # An input is fitted to this median, so it has no tolerance.
      - {source: Lewis 2014, values: {p50: 2.4}}
      - {source: Lewis 2014, variant: corrected heat content, values: {p50: 2.2}}
      - {source: Lewis 2014, variant: unfitted warming, values: {p50: 2.4}}
      - {source: Lewis 2014, values: {p05: 1.2, p95: 5.2}, inputs: model-recalled}
      - source: 'Lewis 2014: "almost 50%" higher'
        quantity: uniform / jeffreys, p50
        values: {value: 1.5}
      - source: 'Lewis 2014: "nearly three" times'
        quantity: uniform / jeffreys, p95
        values: {value: 3}
      - {source: Frame et al. 2005, method: no-jacobian, values: {p05: 1.2, p95: 11.8}, inputs: model-recalled}
