title: "Sherwood et al. 2020: sensitivity from several lines of evidence"
description: >-
  The 2006 product of three constraints, and the 2020 assessment that grew from it. Nothing is
  downloaded.

lead:
  analysis: sherwood
  figure: figure-2
  finding: >-
    Under the paper's tests of robustness, such as another prior or one line of evidence less, the
    5–95% ranges span {low} to {high} K. In the paper they reach 5.7 K.
  numbers:
    - {label: low, analysis: sherwood, method: span of the tests, column: p05}
    - {label: high, analysis: sherwood, method: span of the tests, column: p95}

claims:
  - text: A sensitivity below 2 K is very unlikely, given all the evidence.
    check: {label: the 5% point, analysis: sherwood, quantity: S, column: p05}
    above: 2
  - text: >-
      Under the tests of robustness, the likely range stays below 4.5 K. As in the paper, the test
      without any palaeoclimate is not counted among them: it reaches a little higher.
    check: {label: their highest 83% point, analysis: sherwood, method: span of the tests, column: p83}
    below: 4.5
  - text: The three constraints of 2006 leave less than a 5% chance of a sensitivity above 4.5 K.
    check:
      {label: that probability, analysis: annan2006, method: combined evidence,
       quantity: P(S > 4.5), column: value}
    below: 0.05

figures:
  # The main figures of `sherwood` would repeat the numbered ones.
  paper:  # the numbers are ours
    "1":
      status: reproduced
      caption: >-
        How well each sensitivity explains process studies, the historical record, the Last Glacial
        Maximum and the mid-Pliocene (their likelihoods), with the posterior from all four under a
        prior that is uniform in the feedback. Each curve is scaled to its peak. The historical
        record rules out low values but hardly limits high ones. The status rests on the authors'
        archived percentiles for each line alone, not on a comparison of curves.
      panels: [{analysis: sherwood, figure: likelihoods}]
    "2":
      status: differs
      caption: >-
        Sensitivity from all the evidence (black), and with one assumption changed, in the colour of
        its bar. Dots are medians, thick bars 17–83% ranges and thin bars 5–95% ranges; triangles
        mark the published values. The grey span joins the outermost percentiles of all the tests
        but the one without palaeoclimate, and is no distribution. Crosses mark the value that we
        miss: under a uniform prior on S the paper's 95% point is 5.7 K, and ours is 5.56 K. The triangles of
        the single tests are from a third party's transcription of the paper's Table 10.
      panels: [{analysis: sherwood, figure: distributions}]

analyses:
  sherwood:
    kind: synthesis
    title: What is sensitivity, given process, historical and palaeoclimate evidence?
    description: >-
      The inputs are those of the assessment's code. One published result is not reproduced: under
      the uniform prior on S the paper's 95% point is 5.7 K, and ours is lower. That calculation
      defines S by one draw of the forcing from doubled CO₂ and weighs the evidence by another; here
      there is one throughout. The authors' archived run with one draw agrees with ours, and the gap carries over
      to the top of the envelope.
    # Feedbacks are in W m-2 K-1 and negative when stable. `loc` is a mean and `scale` an SD.
    prior: {of: feedback, distribution: uniform, loc: -20, scale: 20}
    forcing_2x: {loc: 4.0, scale: 0.3}
    zeta: {loc: 0.06, scale: 0.2}
    use: [process, historical, glacial, Pliocene]
    ceiling: 100  # where the histograms in the assessment's code end
    thresholds: [4.5, 6]

    lines:
      process:
        type: direct
        record: process studies of feedbacks
        of: feedback
        estimate: {loc: -1.30, scale: 0.44}
      historical:  # 2006-2018 less 1861-1880
        type: historical
        record: surface temperature
        years: [1861, 2018]
        warming: {loc: 1.03, scale: 0.08537}
        uptake: {loc: 0.6, scale: 0.18293}
        pattern_effect: {loc: 0.5, scale: 0.30488}
        co2_doublings: 0.43255  # 1.7302 of 4 W m-2
        other_forcing: >-
          gases + ozone + land_use + vapour + soot_on_snow + contrails + solar + volcanic
          + 0.8152 / 0.87 * (aerosol_radiation + aerosol_cloud)
        terms:
          gases: 0.9690 * split(1, 0.1268, 0.1147)
          ozone: 0.3482 * normal(1, 0.3049) - 0.05 * normal(1, 1.2195)
          land_use: -0.1064 * normal(1, 0.4065)
          vapour: 0.0637 * split(1, 0.3049, 0.7622)
          soot_on_snow: 0.02 * normal(1, 0.4355)
          contrails: 0.0477 * split(1, 0.3659, 1.2195)
          solar: 0.0169 * normal(1, 0.6098)
          volcanic: -0.113 * normal(1, 0.1829)
          # The aerosol forcing of Bellouin et al. 2020: each factor is uniform, given by its 68% range.
          optical_depth: uniform68(0.02, 0.04)
          aerosol_radiation: >-
            optical_depth * uniform68(-27, -20) * (1 - uniform68(0.59, 0.71)) + uniform68(-0.1, 0.1)
            + optical_depth * uniform68(-0.3, -0.1) * uniform68(17, 35)
          aerosol_cloud: >-
            optical_depth / uniform68(0.13, 0.17) * uniform68(0.3, 0.8)
            * (droplets + liquid_water + cloud_cover)
          droplets: uniform68(-27, -26) * uniform68(0.19, 0.29)
          liquid_water: uniform68(-0.36, -0.011) * uniform68(-56, -54) * uniform68(0.21, 0.29)
          cloud_cover: uniform68(0, 0.1) * uniform68(-153, -91) * uniform68(0.59, 1.07)
      glacial:
        type: glacial
        record: Last Glacial Maximum
        warming: {loc: -5, scale: 1}
        co2_doublings: -0.57
        other_forcing: {loc: -6.1455, scale: 2}
        state_dependence: {loc: 0.1, scale: 0.1}
      Pliocene:
        type: pliocene
        record: mid-Pliocene warm period
        warming: {loc: 3, scale: 1}
        co2: {loc: 375, scale: 25}
        reference_co2: 284
        other_gases: {loc: 0.4, scale: 0.1}
        earth_system: {loc: 0.5, scale: 0.25}
      emergent constraints:  # not in the baseline
        type: direct
        record: emergent constraints on present-day climate
        of: feedback
        estimate: {loc: -1.01, scale: 0.6}

    tests:
      uniform prior on S:
        prior: &uniform-s {distribution: uniform, loc: 0, scale: 20}
      with emergent constraints:
        use: [process, historical, glacial, Pliocene, emergent constraints]
      fat tails:  # Student's t with 5 degrees of freedom, at the normal's scale
        zeta: &t {distribution: t, shape: {df: 5}, loc: 0.06, scale: 0.2}
        change:
          process:  # Planck, vapour and lapse rate, albedo, cloud, composition, stratosphere
            estimate: >-
              student(-3.2, 0.1, 5) + student(1.15, 0.15, 5) + student(0.3, 0.15, 5)
              + student(0.45, 0.33, 5) + student(0, 0.15, 5) + student(0, 0.1, 5)
          historical:
            pattern_effect: {<<: *t, loc: 0.5, scale: 0.30488}
          glacial:
            other_forcing: {<<: *t, loc: -6.1455, scale: 2}
            state_dependence: {<<: *t, loc: 0.1, scale: 0.1}
          Pliocene:
            co2: {<<: *t, loc: 375, scale: 25}
            earth_system: {<<: *t, loc: 0.5, scale: 0.25}
      without palaeoclimate:
        use: [process, historical]
        envelope: false

    # The other combinations in the paper's archive.
    variants:
      all four (uniform S): {prior: *uniform-s}
      historical + glacial + Pliocene: {use: [historical, glacial, Pliocene]}
      process + glacial + Pliocene: {use: [process, glacial, Pliocene]}
      process + historical + glacial: {use: [process, historical, glacial]}
      process + historical + Pliocene: {use: [process, historical, Pliocene]}
      process + historical: {use: [process, historical]}
      all four + emergent constraints:
        {use: [process, historical, glacial, Pliocene, emergent constraints]}
      process: {use: [process]}
      historical: {use: [historical]}
      glacial + Pliocene: {use: [glacial, Pliocene]}
      process (uniform S): {use: [process], prior: *uniform-s}
      historical (uniform S): {use: [historical], prior: *uniform-s}
      historical, pattern effect 0 (uniform S):
        {use: [historical], prior: *uniform-s, lines.historical.pattern_effect: 0}
      glacial (uniform S): {use: [glacial], prior: *uniform-s}
      Pliocene (uniform S): {use: [Pliocene], prior: *uniform-s}
      glacial + Pliocene (uniform S): {use: [glacial, Pliocene], prior: *uniform-s}
      historical + glacial + Pliocene (uniform S):
        {use: [historical, glacial, Pliocene], prior: *uniform-s}

    published:
      - source: Sherwood et al. 2020
        label: Sherwood et al. 2020
        quantity: S
        values: {p05: 2.3, p17: 2.6, p50: 3.1, p83: 3.9, p95: 4.7, mean: 3.2}
        tolerance: 0.06
      - &table
        source: Sherwood et al. 2020, Table 10, as transcribed by a third party
        status: unchecked input
        tolerance: 0.06
        method: without process
        values: {p05: 2.0, p17: 2.4, p50: 3.1, p83: 4.1, p95: 5.2}
      - {<<: *table, method: without historical,
         values: {p05: 2.0, p17: 2.3, p50: 2.9, p83: 3.7, p95: 4.6}}
      - {<<: *table, method: without glacial, values: {p05: 2.3, p17: 2.6, p83: 4.1, p95: 5.1}}
      - {<<: *table, method: without palaeoclimate,
         values: {p05: 2.2, p17: 2.6, p50: 3.3, p83: 4.6, p95: 6.4}}
      - {<<: *table, method: with emergent constraints,
         values: {p05: 2.4, p17: 2.7, p50: 3.2, p83: 4.0, p95: 4.8}}
      - {<<: *table, method: fat tails, values: {p05: 2.2, p17: 2.5, p50: 3.1, p83: 4.0, p95: 4.9}}
      - {<<: *table, method: uniform prior on S, values: {p05: 2.4, p17: 2.8, p83: 4.5}}
      - {source: Sherwood et al. 2020, method: span of the tests, tolerance: 0.06,
         values: {p05: 2.0, p17: 2.3, p83: 4.5}}
      - &gap
        source: Sherwood et al. 2020
        method: uniform prior on S
        values: {p95: 5.7}
        tolerance: 0.06
        inputs: the paper draws the forcing from doubled CO₂ twice, and we draw it once
      - {<<: *gap, method: span of the tests}
      - &archive
        source: Sherwood et al. 2020, archived percentiles
        quantity: ECS
        tolerance: 0.02
        values: {p05: 2.195, p17: 2.575, p50: 3.215, p83: 4.055, p95: 4.865}
      - {<<: *archive, variant: all four (uniform S),
         values: {p05: 2.325, p17: 2.745, p50: 3.475, p83: 4.485, p95: 5.515}}
      - {<<: *archive, variant: historical + glacial + Pliocene,
         values: {p05: 2.085, p17: 2.475, p50: 3.165, p83: 4.145, p95: 5.145}}
      - {<<: *archive, variant: process + glacial + Pliocene,
         values: {p05: 2.045, p17: 2.405, p50: 3.045, p83: 3.905, p95: 4.755}}
      - {<<: *archive, variant: process + historical + glacial,
         values: {p05: 2.085, p17: 2.485, p50: 3.205, p83: 4.255, p95: 5.415}}
      - {<<: *archive, variant: process + historical + Pliocene,
         values: {p05: 2.195, p17: 2.645, p50: 3.405, p83: 4.435, p95: 5.455}}
      - {<<: *archive, variant: process + historical,
         values: {p05: 2.055, p17: 2.575, p50: 3.525, p83: 5.065, p95: 7.075}}
      - {<<: *archive, variant: all four + emergent constraints,
         values: {p05: 2.275, p17: 2.665, p50: 3.315, p83: 4.155, p95: 4.955}}
      - {<<: *archive, variant: process, tolerance: 0.06,
         values: {p05: 1.805, p17: 2.295, p50: 3.255, p83: 4.985, p95: 7.565}}
      - {<<: *archive, variant: historical, tolerance: 0.06,
         values: {p05: 1.915, p17: 2.515, p50: 3.935, p83: 7.675, p95: 16.815}}
      - {<<: *archive, variant: glacial + Pliocene,
         values: {p05: 1.525, p17: 1.935, p50: 2.665, p83: 3.705, p95: 4.775}}
      - {<<: *archive, variant: process (uniform S), tolerance: 0.06,
         values: {p05: 2.235, p17: 2.985, p50: 4.935, p83: 10.295, p95: 16.785}}
      - {<<: *archive, variant: historical (uniform S), tolerance: 0.06,
         values: {p05: 2.795, p17: 4.225, p50: 8.835, p83: 16.245, p95: 20.945}}
      - {<<: *archive, variant: "historical, pattern effect 0 (uniform S)", tolerance: 0.06,
         values: {p05: 1.945, p17: 2.585, p50: 4.505, p83: 10.665, p95: 17.215}}
      - {<<: *archive, variant: glacial (uniform S), tolerance: 0.06,
         values: {p05: 1.805, p17: 2.465, p50: 4.415, p83: 10.505, p95: 17.005}}
      - {<<: *archive, variant: Pliocene (uniform S), tolerance: 0.06,
         values: {p05: 1.635, p17: 2.505, p50: 4.045, p83: 6.425, p95: 9.335}}
      - {<<: *archive, variant: glacial + Pliocene (uniform S),
         values: {p05: 1.935, p17: 2.435, p50: 3.405, p83: 4.895, p95: 6.595}}
      - {<<: *archive, variant: historical + glacial + Pliocene (uniform S),
         values: {p05: 2.295, p17: 2.755, p50: 3.625, p83: 4.935, p95: 6.405}}

  annan2006:
    kind: synthesis
    title: What is sensitivity, given the three constraints of Annan and Hargreaves 2006?
    description: >-
      Each line is a curve fitted to a range in the literature. As in the paper, the cooling after
      eruptions counts as independent of the century's warming.
    inputs: the three constraints of 2006 are from a language model's memory, unchecked
    prior: {distribution: flat}
    thresholds: [4.5, 6]
    lines:
      20th-century warming:
        type: direct
        record: surface temperature
        years: [1901, 2000]
        estimate: {distribution: gamma, shape: {a: 3.2}, scale: 1.36}
      volcanic cooling:
        type: direct
        record: cooling after eruptions
        estimate: {distribution: gamma, shape: {a: 8.5}, scale: 0.40}
      glacial:
        type: direct
        record: Last Glacial Maximum
        estimate: {loc: 2.7, scale: 1.7}
    published:
      - &recalled
        source: Annan and Hargreaves 2006
        inputs: from a language model's memory, unchecked
        tolerance: 0.05
        quantity: 2.5% point of S
        values: {value: 1.7}
      - {<<: *recalled, quantity: mode of S, values: {value: 2.9}}
      - {<<: *recalled, quantity: 97.5% point of S, values: {value: 4.9}}
      - source: "Annan and Hargreaves 2006, abstract: an upper bound, which ours slightly exceeds"
        quantity: P(S > 4.5)
        values: {value: 0.05}
        tolerance: 0  # any excess over a bound is a miss
