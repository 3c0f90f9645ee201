title: Sensitivity from the energy budget
description: >-
  Dividing warming by net forcing, draw by draw, looks free of priors but is not (Annan and
  Hargreaves 2020). Each case sets that ratio beside Bayes' theorem, and shows the prior it assumes.

lead:
  analysis: historical
  figure: historical-distributions
  finding: >-
    Dividing warming by forcing hides a prior that favours low values. The inputs matter more than
    that prior does: today's budget, with an allowance for the pattern of warming, gives {median} K
    (5–95%: {low} to {high} K).
  numbers:
    - {label: median, analysis: today}
    - {label: low, analysis: today, column: p05}
    - {label: high, analysis: today, column: p95}

claims:
  - text: The ratio assumes a prior of its own, which favours lower values than a uniform one does.
    check: &ratio
      {label: the ratio's historical 95% bound, analysis: historical, method: sampled ratio,
       column: p95}
    below: {<<: *ratio, label: that under a uniform prior, method: "Bayes, uniform prior"}
  - text: The same holds for estimates from past climates.
    check: {<<: *ratio, label: the ratio's glacial 95% bound, analysis: glacial}
    below:
      {<<: *ratio, label: that under a uniform prior, analysis: glacial,
       method: "Bayes, uniform prior"}
  - text: More heat uptake by the ocean raises the estimate of sensitivity.
    check: {label: the median with 0.83 W m⁻², analysis: heat-uptake, variant: uptake=0.83}
    above: {label: that with 0.68 W m⁻², analysis: heat-uptake}

figures:
  # The other main figures would repeat the numbered ones.
  which: [estimates, today-distributions, today-variants, lewis-curry-distributions]
  paper:  # the layout and the numbers are ours
    "1":
      status: differs
      columns: 2
      caption: >-
        The historical budget, read as a ratio of random draws and by Bayes' theorem under two
        priors. (a) Sensitivity, with its 5–95% range and median beneath. The marks are the ratio's
        published range, 1.1 to 4.4 K; the cross is its upper end, which ours exceeds by 0.1 K.
        (b) The priors, each scaled to 1 at its posterior's median. The ratio's is the one under
        which Bayes' theorem gives the ratio's result, and is drawn from where that result starts.
      panels:
        - {analysis: historical, figure: posteriors, title: Historical warming, xlim: [0, 8]}
        - {analysis: historical, figure: priors, title: Its priors, xlim: [0, 8]}
    "2":
      status: fitted
      caption: >-
        Sensitivity from the historical budget before and after the ocean's heat uptake is raised
        from 0.68 to 0.83 W m⁻², with the prior (dashed), which goes on to 10 K. Bars are 5–95%
        ranges, dots are medians, and triangles are the values on James Annan's blog. Our warming
        and forcing were fitted to those values, so the agreement is no reproduction.
      panels: [{analysis: heat-uptake, figure: variants, xlim: [0, 6]}]
    "3":
      status: unchecked input
      columns: 2
      caption: >-
        As Figure 1, for (a, b) the cooling of the Last Glacial Maximum and (c, d) the feedback that
        Forster and Gregory observed. On the left is sensitivity, with its 5–95% range and median
        beneath, and on the right are the priors. The ratio's prior changes with the budget: for an
        observed feedback it falls as the square of sensitivity, and runs off the top of (d).
      panels:
        - {analysis: glacial, figure: posteriors, title: Last Glacial Maximum, xlim: [0, 8]}
        - {analysis: glacial, figure: priors, title: Its priors, xlim: [0, 8]}
        - {analysis: feedback, figure: posteriors, title: Observed feedback, xlim: [0, 8]}
        - {analysis: feedback, figure: priors, title: Its priors, xlim: [0, 8]}

observations:
  hadcrut5: {collection: hadcrut5}
  forcing: {collection: igcc-forcing}
  forcing-p05: {collection: igcc-forcing-p05}
  forcing-p95: {collection: igcc-forcing-p95}
  heat: {collection: igcc-heat}

diagnostics:
  tas: {statistic: series}
  co2: {statistic: series, variable: CO2}
  gases: {statistic: series, variable: nonco2wmghg}
  ozone: {statistic: series, variable: O3}
  aerosol: {statistic: series, variable: aerosol}
  minor: {statistic: series, variable: minor}
  solar: {statistic: series, variable: solar}
  volcanic: {statistic: series, variable: volcanic}
  ocean: {statistic: series, variable: ocean_full-depth}
  ocean-error: {statistic: series, variable: ocean_full-depth_error}

analyses:
  today:
    kind: energy-budget
    title: What sensitivity does today's budget imply, allowing for the pattern of warming?
    description: >-
      Observed warming, forcing and ocean heat between two periods. The pattern effect is that of
      Sherwood et al. 2020; the uptake in the base period and the internal variability are those of
      Lewis and Curry 2015.
    inputs: >-
      the forcing from doubled CO₂ is from a language model's memory, unchecked;
      the error of the warming is substituted
    base: [1850, 1900]
    final: [2006, 2024]
    changes:
      observed_warming: {observations: hadcrut5, diagnostic: tas}
      co2: {observations: forcing, diagnostic: co2}
      gases: &ranged {observations: forcing, diagnostic: gases, range: [forcing-p05, forcing-p95]}
      ozone: {<<: *ranged, diagnostic: ozone}
      aerosol: {<<: *ranged, diagnostic: aerosol}
      minor: {<<: *ranged, diagnostic: minor}
      solar: {<<: *ranged, diagnostic: solar}
      volcanic: {<<: *ranged, diagnostic: volcanic}
      heat:
        observations: heat
        diagnostic: ocean
        of: uptake
        error: ocean-error
        share: 0.91  # the ocean's, in the same inventory from 1971 to 2020
        earlier: normal(0.15, 0.075)
    terms:
      co2_error: normal(1, 0.073)  # the forcing's own 12% at 5-95%, which F2x shares
    warming: observed_warming + normal(0, 0.05) + normal(0, 0.08)  # measurement, variability
    forcing: co2 * co2_error + gases + ozone + aerosol + minor + solar + volcanic
    uptake: heat + normal(0, 0.045) + normal(0, 0.045)  # variability in each period
    forcing_2x: 3.93 * co2_error
    pattern_effect: {loc: 0.5, scale: 0.30488}
    priors: &priors
      Cauchy prior: &cauchy {distribution: cauchy, loc: 2.5, scale: 3, lower: 0, upper: 10}
      uniform prior: {distribution: uniform, loc: 0, scale: 10}
    thresholds: [4.5]
    variants:
      no pattern effect: {pattern_effect: 0}
      1861-1880 to 2006-2018: {base: [1861, 1880], final: [2006, 2018]}
      1861-1880 to 2006-2018, no pattern effect:
        {base: [1861, 1880], final: [2006, 2018], pattern_effect: 0}

  lewis-curry:
    kind: energy-budget
    title: What sensitivity do the inputs of Lewis and Curry 2015 give?
    description: >-
      The inputs and error model of the paper's code, for the change from 1859–1882 to 1995–2011.
      Its ECS is the S of this study.
    warming: {loc: 0.716, scale: 0.090}
    uptake: {loc: 0.363, scale: 0.131}
    forcing_2x: 3.71 * gas_error
    forcing: >-
      (2.565 - 0.263) * gas_error + aerosol + ozone + soot_on_snow + contrails + solar + volcanic
    terms:  # each is the final period's mean less the base period's
      gas_error: normal(1, 0.1224)
      aerosol_error: 0.866 * skewed(-1.9, -0.875, -0.1) / -0.9 - 0.356
      aerosol: >-
        -0.909 * (aerosol_error + 0.5 * skewed(-1.9, -0.875, -0.1) / -0.9)
        + 0.214 * (aerosol_error + 0.5 * skewed(-1.9, -0.875, -0.1) / -0.9)
      ozone_error: normal(1, 0.376)  # with stratospheric water and land use
      ozone: 0.259 * normal(ozone_error, 0.376) - 0.023 * normal(ozone_error, 0.376)
      soot_on_snow: (0.041 - 0.020) * skewed(0.02, 0.04, 0.09) / 0.04 * normal(3, 0.608)
      contrails: 0.037 * skewed(0.02, 0.05, 0.15) / 0.05
      solar_error: normal(1, 0.716)
      solar: >-
        0.032 * normal(solar_error, 0.716) + 0.011 * normal(solar_error, 0.716)
        + normal(0, 0.0304) + normal(0, 0.0304)
      volcanic_error: normal(1, 0.120)
      volcanic: >-
        -0.099 * normal(volcanic_error, 0.120) + 0.083 * normal(volcanic_error, 0.120)
        + normal(0, 0.0437) + normal(0, 0.0437)
    published:
      - source: Lewis and Curry 2015
        label: Lewis and Curry 2015
        quantity: S
        values: {p05: 1.05, p17: 1.25, p50: 1.64, p83: 2.45, p95: 4.05}
        tolerance: 0.1
      - source: Lewis and Curry 2015
        label: Lewis and Curry 2015
        quantity: TCR
        values: {p05: 0.90, p17: 1.05, p50: 1.33, p83: 1.80, p95: 2.50}
        tolerance: 0.1

  historical:
    kind: energy-budget
    title: What sensitivity does the historical budget of Mauritsen and Pincus imply?
    inputs: &memory >-
      the historical, glacial and feedback cases are from a language model's memory, unchecked
    warming: {loc: 0.77, scale: 0.08}
    forcing: {loc: 1.60, scale: 0.598}  # net of heat uptake
    priors: *priors
    runaway: drop
    published:
      - source: Annan and Hargreaves 2020
        method: sampled ratio
        values: {p05: 1.1, p95: 4.4}
        tolerance: 0.05  # the published rounding

  glacial:
    kind: energy-budget
    title: What sensitivity does the cooling of the Last Glacial Maximum imply?
    inputs: *memory
    warming: {loc: -5, scale: 1.5}
    forcing: {loc: -9, scale: 2}
    priors: *priors
    runaway: drop

  feedback:
    kind: energy-budget
    title: What sensitivity does the feedback that Forster and Gregory observed imply?
    inputs: *memory
    feedback: {loc: -2.3, scale: 0.7}
    priors: *priors
    runaway: drop

  heat-uptake:
    kind: energy-budget
    title: What is sensitivity if the ocean takes up 0.68 W m⁻²?
    description: >-
      The example on James Annan's blog gives its prior, two uptakes (0.68 and 0.83 W m⁻²) and the
      results. The warming and forcing here were fitted to those results, so agreement with them
      is no reproduction.
    inputs: the warming and the forcing of the heat-uptake case are fitted to the published result
    warming: {loc: 0.90, scale: 0.10}
    forcing: {loc: 2.24, scale: 0.50}  # its error includes that of the uptake
    uptake: 0.68
    priors: {Cauchy prior: *cauchy}
    vary:
      uptake: [0.83]
    published:
      - &blog
        source: Annan, BlueSkiesResearch.org.uk
        values: {p05: 1.41, p50: 2.35, p95: 4.61}
        tolerance: 0.03
        status: fitted
      - {<<: *blog, variant: uptake=0.83, values: {p05: 1.53, p50: 2.57, p95: 5.17}}
