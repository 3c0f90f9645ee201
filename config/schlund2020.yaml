title: "Schlund et al. 2020: eleven emergent constraints on ECS, a generation later"
description: >-
  Eleven published predictors of ECS in CMIP5 and in CMIP6, one at a time as in the paper. Then two
  further questions: does a line fitted to one generation predict the other, and do the eleven do
  better together? Last comes a constraint that did survive a new generation, that on the snow-albedo
  feedback. The predictors are the paper's own values, not computed here from model output. They go
  by its abbreviations: BRA and ZHA, the response of low clouds' albedo and cover to sea-surface
  temperature; COX, the variability of global temperature; LIP, the southern edge of the Hadley cell;
  SHS, SHD and SHL, mixing in the lower troposphere at small scales, large scales and both; SU and TIH,
  errors in humidity; TII, the southern ITCZ; and VOL, tropical less midlatitude cloud. The paper's
  results and conclusions are from a language model's memory, unchecked.
  The figures' numbers and layout are this study's own, and are not checked against the paper's.

ensembles:
  cmip5: {collection: ecs-constraints-cmip5}
  cmip6: {collection: ecs-constraints-cmip6}
  snow-cmip3: {collection: snow-albedo-cmip3}
  snow-cmip5: {collection: snow-albedo-cmip5}

observations:
  observed: {collection: ecs-constraints-observed}
  snow-observed: {collection: snow-albedo-observed}

diagnostics:
  ecs: {statistic: value, variable: ecs}
  # The paper lets ECS take any value, even one below zero.
  ecs-unbounded: {statistic: value, variable: ecs, bounds: [null, null]}
  bra: {statistic: value, variable: bra, label: "BRA: Response of low clouds' albedo to SST"} # Brient and Schneider 2016
  cox: {statistic: value, variable: cox, label: "COX: Variability Ψ"} # Cox et al. 2018
  lip: {statistic: value, variable: lip, label: "LIP: Southern edge of the Hadley cell"} # Lipat et al. 2017
  shd: {statistic: value, variable: shd, label: "SHD: Large-scale mixing D"} # Sherwood et al. 2014
  shl: {statistic: value, variable: shl, label: "SHL: Lower-tropospheric mixing, S + D"} # Sherwood et al. 2014
  shs: {statistic: value, variable: shs, label: "SHS: Small-scale mixing S"} # Sherwood et al. 2014
  su: {statistic: value, variable: su, label: "SU: Modelled against observed humidity"} # Su et al. 2014
  tih: {statistic: value, variable: tih, label: "TIH: Tropical humidity bias"} # Tian 2015
  tii: {statistic: value, variable: tii, label: "TII: Southern ITCZ index"} # Tian 2015
  vol: {statistic: value, variable: vol, label: "VOL: Tropical less midlatitude cloud"} # Volodin 2008
  zha: {statistic: value, variable: zha, label: "ZHA: Response of low clouds' cover to SST"} # Zhai et al. 2015
  seasonal: {statistic: value, variable: seasonal, label: Snow-albedo feedback in the seasonal cycle}
  feedback: {statistic: value, variable: feedback, label: Snow-albedo feedback under warming}

analyses:
  cmip5:
    title: ECS from CMIP5 by the constraint SHL, with the other ten as variants
    description: >-
      The main setting is SHL, the mixing index of Sherwood et al. 2014, and the other ten are
      variants. Each uses the models that have its predictor. The predictors were found in these
      models or in their forerunners, so their skill here is flattering. The fair test is how well the
      line that is fitted to CMIP5 predicts the models of CMIP6.
    ensemble: cmip5
    other_generation: cmip6
    observations: [observed]
    predictors: [shl]
    target: ecs-unbounded
    # Each error is one standard deviation: the collection's `shl_error` and so on.
    observed: &shl {shl: {sd: 0.08022}}
    # The paper's own choice: Gaussian errors, which ignore that the scatter is itself estimated.
    methods: &least-squares
      ols: {errors: gaussian}
    variants: &each
      BRA: {predictors: [bra], observed: &bra {bra: {sd: 0.1357}}}
      COX: {predictors: [cox], observed: &cox {cox: {sd: 0.05024}}}
      LIP: {predictors: [lip], observed: &lip {lip: {sd: 1.746}}}
      SHD: {predictors: [shd], observed: &shd {shd: {sd: 0.03128}}}
      SHS: {predictors: [shs], observed: &shs {shs: {sd: 0.05009}}}
      SU: {predictors: [su], observed: &su {su: {sd: 0.2509}}}
      TIH: {predictors: [tih], observed: &tih {tih: {sd: 10.08}}}
      TII: {predictors: [tii], observed: &tii {tii: {sd: 0.5052}}}
      VOL: {predictors: [vol], observed: &vol {vol: {sd: 5.572}}}
      ZHA: {predictors: [zha], observed: &zha {zha: {sd: 0.1915}}}
    published:
      - &paper
        source: Schlund et al. 2020
        values: {mean: 3.42}
        tolerance: 0.02
        inputs: published values from a language model's memory, unchecked
      - {<<: *paper, variant: BRA, values: {mean: 3.72}}
      - {<<: *paper, variant: COX, values: {mean: 3.03}}
      - {<<: *paper, variant: LIP, values: {mean: 2.97}}
      - {<<: *paper, variant: SHD, values: {mean: 3.65}}
      - {<<: *paper, variant: SHS, values: {mean: 3.07}}
      - {<<: *paper, variant: SU, values: {mean: 3.3}}
      - {<<: *paper, variant: TIH, values: {mean: 3.88}}
      - {<<: *paper, variant: TII, values: {mean: 3.87}}
      - {<<: *paper, variant: VOL, values: {mean: 3.74}}
      - {<<: *paper, variant: ZHA, values: {mean: 3.35}}

  cmip6:
    title: ECS from CMIP6 by the constraint SHL, with the other ten as variants
    description: >-
      The same eleven, fitted anew to the next generation of models. The main setting is again SHL.
    ensemble: cmip6
    observations: [observed]
    predictors: [shl]
    target: ecs-unbounded
    observed: *shl
    methods: *least-squares
    variants: *each
    published:
      - {<<: *paper, values: {mean: 3.67}}
      - {<<: *paper, variant: BRA, values: {mean: 4.32}}
      - {<<: *paper, variant: COX, values: {mean: 3.71}}
      - {<<: *paper, variant: LIP, values: {mean: 3.75}}
      - {<<: *paper, variant: SHD, values: {mean: 3.77}}
      - {<<: *paper, variant: SHS, values: {mean: 3.46}}
      - {<<: *paper, variant: SU, values: {mean: 3.77}}
      - {<<: *paper, variant: TIH, values: {mean: 4.15}}
      - {<<: *paper, variant: TII, values: {mean: 3.84}}
      - {<<: *paper, variant: VOL, values: {mean: 4.21}}
      - {<<: *paper, variant: ZHA, values: {mean: 3.79}}

  together:
    title: Equilibrium climate sensitivity (ECS) from all eleven constraints together
    description: >-
      Both generations, with this workflow's defaults in place of the paper's choices. No gap is
      filled in, so a model is used only if it has all eleven predictors; the list of runs names the
      others and what they lack. ZHA has most of the gaps, and the variants without it keep more
      models. SHL is the sum of SHS and SHD. The observations' errors are taken as independent.
      The predictors were chosen in CMIP5, so give most weight to the test on CMIP6.
    ensemble: [cmip5, cmip6]
    observations: [observed]
    predictors: [bra, cox, lip, shd, shl, shs, su, tih, tii, vol, zha]
    target: ecs
    observed:
      <<: [*bra, *cox, *lip, *shd, *shl, *shs, *su, *tih, *tii, *vol, *zha]
    methods: [kalman, calibrated]
    headline: calibrated
    variants:
      CMIP5 alone: {ensemble: cmip5}
      CMIP6 alone: {ensemble: cmip6}
      without ZHA: &ten
        predictors: [bra, cox, lip, shd, shl, shs, su, tih, tii, vol]
        observed:
          <<: [*bra, *cox, *lip, *shd, *shl, *shs, *su, *tih, *tii, *vol]
      without ZHA, in the models that have it: {<<: *ten, requires: [zha]}

  snow-albedo:
    title: The snow-albedo feedback, by a constraint that survives a generation
    description: >-
      Snow that melts in spring darkens the land, as does snow that is lost to warming. Hall and Qu
      2006 found that the first predicts the second in CMIP3, and Qu and Hall 2014 that it still does
      in CMIP5. The main setting pools the two. What survives is the relationship, with much the same
      slope. A line from CMIP3 alone rests on few families, so read its test on CMIP5 too.
    inputs: the observed range is read as 95%, which is from a language model's memory, unchecked
    ensemble: [snow-cmip3, snow-cmip5]
    observations: [snow-observed]
    predictors: [seasonal]
    target: feedback
    observed:
      seasonal: {half_width: 0.09}
    methods: *least-squares
    variants:
      CMIP3: {ensemble: snow-cmip3}
      CMIP5: {ensemble: snow-cmip5}

lead:
  analysis: together
  figure: figure-1
  finding: >-
    Most of the eleven constraints give a higher and wider range in CMIP6 than in CMIP5. The paper's
    conclusions (from a language model's memory, unchecked) are checked on one alone: mixing in the
    lower troposphere (SHL), whose correlation with ECS falls from {then} to {later}. The
    combination above is not in the paper.
  numbers:
    - {label: then, analysis: cmip5, quantity: r(shl), column: value}
    - {label: later, analysis: cmip6, quantity: r(shl), column: value}

claims:
  - text: The constraint SHL gives a higher ECS in CMIP6 than in CMIP5. Figure 1 shows the other ten.
    check: {label: its mean in CMIP6, analysis: cmip6, column: mean}
    above: {label: that in CMIP5, analysis: cmip5, column: mean}
  - text: SHL's range is wider in CMIP6.
    check: {label: "SHL's standard deviation of ECS in CMIP6", analysis: cmip6, column: sd}
    above: {label: that in CMIP5, analysis: cmip5, column: sd}
  - text: SHL's correlation with ECS is weaker in CMIP6.
    check: {label: "SHL's correlation in CMIP6", analysis: cmip6, quantity: r(shl), column: value}
    below: {label: that in CMIP5, analysis: cmip5, quantity: r(shl), column: value}

figures:
  paper:
    1:
      status: unchecked input
      caption: >-
        ECS from each of the eleven constraints, fitted to (a) CMIP5 and (b) CMIP6. Dots are medians,
        thick bars 17–83% ranges and thin bars 5–95% ranges. The dashed line is the median from SHL.
        Diamonds are the paper's means, which are from a language model's memory, unchecked. The axes
        of Figure 2 spell out the abbreviations.
      columns: 2
      panels:
        - {analysis: cmip5, figure: variants, options: &first {main_name: SHL}, title: CMIP5, xlim: &span [0.8, 6.4]}
        - {analysis: cmip6, figure: variants, options: *first, title: CMIP6, xlim: *span}
    2:
      status: other data
      caption: >-
        ECS against each of the eleven predictors, in the 48 models of CMIP5 and CMIP6 that have them
        all. The paper fits each generation apart. Dashed lines are least squares, and r is the
        correlation. Vertical lines are the observations, with one standard deviation either side.
      panels: [{analysis: together, figure: constraint}]
