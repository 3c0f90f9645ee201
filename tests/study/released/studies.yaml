# Every kind of analysis, cut down from the first release's studies, with the keys as they were then.
# Do not change them.
ensembles:
  models: {synthetic_archive: {seed: 1, families: 8, members: 2}, scenario: ssp245}
  global-means: {synthetic: {seed: 1}, scenario: ssp245}
  cox: {inputs: model names model-recalled, table: [{model: ACCESS1-0, psi: 0.22, ecs: 3.8}, {model: CanESM2, psi: 0.17,
        ecs: 3.7}, {model: CCSM4, psi: 0.19, ecs: 2.9}]}
observations:
  observed: {synthetic_archive: {seed: 1, real_world: 3.0}}
  world: {synthetic: {seed: 1, real_world: 3.0}}
diagnostics:
  ice-mean: {variable: siconc, measure: extent, season: SEP, statistic: mean, period: [1980, 2013], label: September ice
      extent}
  ice-trend: {variable: siconc, measure: extent, season: SEP, statistic: trend, period: [1980, 2013], label: September ice
      trend}
  tas-climate: {variable: tas, lat: [60, 90], cells: true, resolution: 10, season: monthly, statistic: mean, period: [1980,
      2013], label: Monthly temperature}
  tas-variability: {variable: tas, lat: [60, 90], cells: true, resolution: 10, season: monthly, statistic: sd, period: [1980,
      2013], label: SD of monthly temperature}
  ice-2050: {variable: siconc, measure: extent, season: SEP, statistic: mean, period: [2046, 2055], label: 'September ice
      extent, 2046–2055', bounds: [0, null]}
  tas-2100: {variable: tas, lat: [60, 90], cells: false, resolution: 10, season: SEP, statistic: mean, period: [2090, 2099],
    label: 'Arctic September temperature, 2090–2099'}
  tas-today: {variable: tas, lat: [60, 90], cells: true, resolution: 5, season: SEP, statistic: mean, period: [1980, 2013],
    label: 'September temperature, 1980–2013'}
  tas-change: {variable: tas, lat: [60, 90], cells: true, resolution: 5, season: SEP, statistic: mean, period: [2046, 2055],
    label: September warming by 2046–2055, baseline: [1980, 2013]}
  cover-today: {variable: siconc, lat: [60, 90], cells: true, resolution: 2.5, season: SEP, statistic: mean, period: [1980,
      2013], label: 'September ice cover, 1980–2013', bounds: [0, 100]}
  cover-2050: {variable: siconc, lat: [60, 90], cells: true, resolution: 2.5, season: SEP, statistic: mean, period: [2046,
      2055], label: 'September ice cover, 2046–2055', bounds: [0, 100]}
  trend: {statistic: trend, period: [1981, 2024], label: 'Trend, 1981–2024'}
  warming: {statistic: mean, period: [2081, 2100], baseline: [1995, 2014], label: Warming in 2081–2100}
  psi: {statistic: value, variable: psi, label: Ψ, units: K}
  ecs: {statistic: value, variable: ecs, units: K}
analyses:
  arctic: {ensemble: models, observations: [observed], predictors: [ice-mean, ice-trend, tas-climate, tas-variability],
    observed: {ice-mean: {sd: 0}, ice-trend: {sd: 0}, tas-climate: {sd: 0}, tas-variability: {sd: 0}}, target: ice-2050,
    also: [tas-2100, tas-today, tas-change, cover-today, cover-2050], methods: {family: null, knutti: {sigma_d: 0.37,
        sigma_s: members, independence: {tas-climate: 1}}, calibrated: null}, published: [{source: The synthetic
          real world's own future, label: planted truth, values: {p50: 2.2}}]}
  warming: {ensemble: global-means, observations: [world], predictors: [trend], target: warming, observed: {trend: {sd: 0.01}},
    vary: {diagnostics.trend.period: [[1971, 2024]]}, published: [{source: The synthetic real world's own future,
        label: planted truth, values: {p50: 1.78}}]}
  cox: {ensemble: cox, predictors: [psi], target: ecs, observed: {psi: {value: 0.13, sd: 0.016}}, methods: {family: null,
      knutti: null, ols: {errors: gaussian}}, headline: ols, thresholds: [1.5, 4.5], published: [{source: Cox
          et al. 2018, label: Cox et al. 2018, values: {p17: 2.2, p50: 2.8, p83: 3.4}, tolerance: 0.05}]}
---
ensembles:
  cox-models: {collection: cmip5-global, scenario: rcp85, models: [ACCESS1-0, CanESM2, CCSM4, CNRM-CM5, CSIRO-Mk3-6-0, GFDL-ESM2M,
      HadGEM2-ES, inmcm4, IPSL-CM5B-LR, MIROC-ESM, MPI-ESM-LR, MRI-CGCM3, NorESM1-M, bcc-csm1-1, GISS-E2-R, BNU-ESM]}
  cmip5: {collection: cmip5-global}
  large: {collection: cmip6-global, models: [MPI-ESM1-2-LR]}
  ar5: {collection: ar5}
observations:
  hadcrut4: {collection: hadcrut4}
  hadcrut5: {collection: hadcrut5}
diagnostics:
  psi: {statistic: psi, period: [1880, 2016], window: 55}
  ecs-ar5: {statistic: value, variable: ecs, source: ar5}
  detrended: {statistic: autocorrelation, period: [1880, 2014], window: 55}
  unforced: {statistic: autocorrelation, period: [1880, 2014], window: 55, unforced: true}
  part-1: {statistic: autocorrelation, period: [1, 135], window: 55, experiment: piControl}
  part-2: {statistic: autocorrelation, period: [136, 270], window: 55, experiment: piControl}
  part-3: {statistic: autocorrelation, period: [271, 405], window: 55, experiment: piControl}
  part-4: {statistic: autocorrelation, period: [406, 540], window: 55, experiment: piControl}
  part-5: {statistic: autocorrelation, period: [541, 675], window: 55, experiment: piControl}
  part-6: {statistic: autocorrelation, period: [676, 810], window: 55, experiment: piControl}
  part-7: {statistic: autocorrelation, period: [811, 945], window: 55, experiment: piControl}
analyses:
  cmip5: {ensemble: cox-models, observations: [hadcrut4], predictors: [psi], target: ecs-ar5, observed: {psi: {sd: windows}},
    methods: {family: null, knutti: null, likelihood: null, ols: {errors: gaussian}, bayes: null, kalman: null,
      discrepancy: null, calibrated: null}, headline: ols, thresholds: [1.5, 4.5], vary: {diagnostics.psi.window: [
        35]}, variants: {continued with RCP4.5: {ensembles.cox-models.scenario: rcp45}}, published: [{source: Cox
          et al. 2018, label: Cox et al. 2018, values: {p17: 2.2, p50: 2.8, p83: 3.4}, tolerance: 0.05}]}
  discrepancy: {ensemble: cox-models, observations: [hadcrut4], predictors: [psi], target: ecs-ar5, observed: {psi: {sd: windows}},
    methods: {ols: null, discrepancy: {confidence: 0.9, mean: 3, sd: 1.5}}, headline: discrepancy, thresholds: [
      1.5, 4.5], vary: {methods.discrepancy.confidence: [0.99]}}
  autocorrelation: {kind: comparison, quantity: Lag-1 autocorrelation, samples: {detrended windows: {ensemble: large, diagnostics: detrended,
        observations: [hadcrut4, hadcrut5]}, ensemble mean removed: {ensemble: large, diagnostics: unforced},
      control run: {ensemble: large, diagnostics: [part-1, part-2, part-3, part-4, part-5, part-6, part-7]}},
    variants: {MIROC6: {ensembles.large.models: [MIROC6], samples.control run.diagnostics: [part-1, part-2, part-3,
          part-4, part-5]}}}
---
ensembles:
  cmip6: {collection: cmip6-arctic, scenario: ssp126}
observations:
  osisaf: {collection: uhh-osisaf}
  nasa-team: {collection: uhh-nsidc-nt}
  bootstrap: {collection: uhh-nsidc-bt}
  w5e5: {collection: w5e5}
diagnostics:
  ice-mean: {variable: siarea, season: SEP, statistic: mean, period: [1980, 2013], label: September ice area}
  ice-trend: {variable: siarea, season: SEP, statistic: trend, period: [1980, 2013], label: September ice trend}
  tas-climate: {variable: tas, regions: [GIC, NWN, NEN, RAR, ARO], cells: true, season: monthly, statistic: mean, period: [
      1980, 2013], label: Monthly temperature}
  tas-variability: {variable: tas, regions: [GIC, NWN, NEN, RAR, ARO], cells: true, season: monthly, statistic: sd, period: [
      1980, 2013], label: SD of monthly temperature}
  ice-2050: {variable: siarea, season: SEP, statistic: mean, period: [2046, 2055], label: 'September ice area, 2046–2055',
    bounds: [0, null]}
  ice-2100: {variable: siarea, season: SEP, statistic: mean, period: [2090, 2099], label: 'September ice area, 2090–2099',
    bounds: [0, null]}
  tas-2100: {variable: tas, regions: [GIC, NWN, NEN, RAR, ARO], cells: false, season: SEP, statistic: mean, period: [2090,
      2099], label: 'Arctic September temperature, 2090–2099'}
  tas-today: {variable: tas, regions: [GIC, NWN, NEN, RAR, ARO], cells: true, season: SEP, statistic: mean, period: [2000,
      2009], label: 'September temperature, 2000–2009'}
  warming: {variable: tas, regions: [GIC, NWN, NEN, RAR, ARO], cells: true, season: SEP, statistic: mean, period: [2085,
      2094], label: September warming by 2085–2094, baseline: [2000, 2009]}
analyses:
  arctic: {ensemble: cmip6, observations: [osisaf, nasa-team, bootstrap, w5e5], predictors: [ice-mean, ice-trend, tas-climate,
      tas-variability], target: ice-2050, also: [ice-2100, tas-2100, tas-today, warming], methods: {family: null,
      knutti: {sigma_d: 0.37, sigma_s: 0.5}, calibrated: null}, vary: {methods.knutti.sigma_d: [0.2]}, variants: {
      ice area alone: {predictors: [ice-mean], observations: [osisaf, nasa-team, bootstrap], also: [tas-2100]}},
    published: [{source: 'Knutti et al. 2017, on CMIP3 and CMIP5 with only the run withheld', variant: sigma_D
          chosen by the test, method: knutti, quantity: sigma_D, values: {value: 0.37}}]}
---
ensembles:
  glacial: {inputs: 'model table, observed values and priors model-recalled', table: [{model: MIROC, family: MIROC, generation: PMIP2,
        glacial: -2.75, ecs: 4.0}, {model: IPSL, family: IPSL, generation: PMIP2, glacial: -2.83, ecs: 4.4},
      {model: CCSM, family: CESM, generation: PMIP2, glacial: -2.12, ecs: 2.7}]}
  pliocene: {inputs: 'model table, observed values and priors model-recalled', table: [{model: CCSM4, family: CESM, generation: PlioMIP1,
        pliocene: 1.03, ecs: 3.2}, {model: IPSLCM5A, family: IPSL, generation: PlioMIP1, pliocene: 1.33, ecs: 3.4},
      {model: MIROC4m, family: MIROC, generation: PlioMIP1, pliocene: 1.99, ecs: 4.05}]}
  glacial-latest: {inputs: 'model table, observed values and priors model-recalled', table: [{model: MIROC, family: MIROC, generation: PMIP2,
        glacial: -2.75, ecs: 4.0}, {model: IPSL, family: IPSL, generation: PMIP2, glacial: -2.83, ecs: 4.4},
      {model: CCSM, family: CESM, generation: PMIP2, glacial: -2.12, ecs: 2.7}], models: [HadCM3, ECBILT, CCSM4,
      IPSL-CM5A-LR, CNRM-CM5, MRI-CGCM3, FGOALS-g2, MPI-ESM1.2-LR, MIROC-ES2L, INM-CM4-8, AWI-ESM-1-1-LR]}
  pliocene-latest: {inputs: 'model table, observed values and priors model-recalled', table: [{model: CCSM4, family: CESM, generation: PlioMIP1,
        pliocene: 1.03, ecs: 3.2}, {model: IPSLCM5A, family: IPSL, generation: PlioMIP1, pliocene: 1.33, ecs: 3.4},
      {model: MIROC4m, family: MIROC, generation: PlioMIP1, pliocene: 1.99, ecs: 4.05}], models: [MIROC4m, COSMOS,
      MRI-CGCM2.3, HadCM3, FGOALS-g2, GISS-E2-1-G, IPSL-CM6A-LR, NorESM1-F, CESM2, EC-Earth3.3]}
  pmip2: {inputs: 'model table, observed values and priors model-recalled', table: [{model: MIROC, family: MIROC, generation: PMIP2,
        glacial: -2.75, ecs: 4.0}, {model: IPSL, family: IPSL, generation: PMIP2, glacial: -2.83, ecs: 4.4},
      {model: CCSM, family: CESM, generation: PMIP2, glacial: -2.12, ecs: 2.7}], models: [MIROC, IPSL, CCSM,
      ECHAM, FGOALS, HadCM3, ECBILT]}
diagnostics:
  glacial: {statistic: value, variable: glacial, label: Glacial tropical temperature change, units: K}
  pliocene: {statistic: value, variable: pliocene, label: Pliocene tropical SST change, units: K}
  ecs: {statistic: value, variable: ecs, units: K}
analyses:
  combined: {kind: combined, target: ecs, prior: {distribution: cauchy, loc: 2.5, scale: 3, lower: 0}, constraints: {glacial: {
        ensemble: glacial-latest, predictors: [glacial], observed: {glacial: {value: -2.2, sd: 0.4}}, coefficients: {
          glacial: {slope: {mean: -1, sd: 1}, intercept: {mean: 0, sd: 1}, scatter: 5}}}, pliocene: {ensemble: pliocene-latest,
        predictors: [pliocene], observed: {pliocene: {value: 0.8, sd: 1.0}}, coefficients: {pliocene: {slope: {
              mean: 1, sd: 1}, intercept: {mean: 0, sd: 1}, scatter: 5}}}}, variants: {all models: {constraints.glacial.ensemble: glacial,
        constraints.pliocene.ensemble: pliocene}}, published: [{source: Renoult et al. 2020, label: Renoult et
          al. 2020, values: {p05: 0.8, p50: 2.5, p95: 4.0}, tolerance: 0.1}]}
  glacial: {ensemble: glacial, predictors: [glacial], target: ecs, observed: {glacial: {value: -2.2, sd: 0.4}}, methods: {
      family: null, knutti: null, likelihood: null, ols: null, kalman: null, discrepancy: null, calibrated: null,
      bayes: {prior: {distribution: cauchy, loc: 2.5, scale: 3, lower: 0}, coefficients: {glacial: {slope: {
              mean: -1, sd: 1}, intercept: {mean: 0, sd: 1}, scatter: 5}}}}, headline: bayes, variants: {latest: {
        ensemble: glacial-latest}}, published: [{source: Renoult et al. 2020, label: Renoult et al. 2020, values: {
          p05: 0.6, p50: 2.7, p95: 5.2}, tolerance: 0.1}]}
  hargreaves2012: {ensemble: pmip2, predictors: [glacial], target: ecs, observed: {glacial: {value: -1.8, half_width: 0.7, level: 0.9,
        dof: 6}}, methods: [likelihood, ols, bayes, kalman], headline: likelihood, thresholds: [4], published: [
      {source: Hargreaves et al. 2012, label: 'Hargreaves et al. 2012, weights', values: {p05: 1.0, p50: 2.5,
          p95: 4.2}, inputs: published values model-recalled}]}
---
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
  unforced: {kind: variability-psi, period: [1, 150], detrend: false, prior: {distribution: uniform, loc: 0, scale: 10},
    values: [0.1, 0.05, 0.15, 0.2], models: {two layers: {step: euler, upper_capacity: 7.3, deep_capacity: 106,
        exchange: 0.7, efficacy: 1.3, forcing_2x: 3.7, noise: 0.05}, uncertain parameters: {step: euler, upper_capacity: {
          loc: 7.3, scale: 1.1, lower: 0}, deep_capacity: 106, exchange: {loc: 0.7, scale: 0.2, lower: 0}, efficacy: {
          loc: 1.3, scale: 0.3, lower: 0}, forcing_2x: 3.7, noise: {loc: 0.05, scale: 0.01, lower: 0}}, one layer: {
        step: euler, upper_capacity: 7.3, deep_capacity: 106, exchange: 0, efficacy: 1.3, forcing_2x: 3.7, noise: 0.05}},
    ensembles: {cmip5: {series: control, sensitivity: ecs}, cmip6: {series: control, sensitivity: ecs}}, variants: {
      exact step: {models: {two layers: {step: exact, upper_capacity: 7.3, deep_capacity: 106, exchange: 0.7,
            efficacy: 1.3, forcing_2x: 3.7, noise: 0.05}}}}, published: [{source: 'Annan, BlueSkiesResearch.org.uk',
        method: two layers, quantity: mean of Ψ at S = 1, values: {value: 0.05}, tolerance: 0.0075}]}
  whole-series: {kind: variability-series, period: [1, 150], model: {step: euler, upper_capacity: 7.3, deep_capacity: 106,
      exchange: 0.7, efficacy: 1.3, forcing_2x: 3.7, noise: 0.05}, prior: {distribution: uniform, loc: 0, scale: 10},
    truths: [2.5, 1, 5], published: [{source: 'Annan et al. 2020, from 20 series', label: 'Annan et al. 2020,
          true S = 2.5', values: {p05: 1.9, p95: 6.8}, tolerance: 0.2}]}
  forced: {kind: variability-psi, period: [1880, 2014], window: 55, runs: 2000, prior: {distribution: uniform, loc: 0,
      scale: 10}, observed: {observations: hadcrut5, diagnostic: tas}, forcing: {co2: {observations: forcing,
        diagnostic: co2}, gases: {observations: forcing, diagnostic: gases}, ozone: {observations: forcing, diagnostic: ozone},
      aerosol: {observations: forcing, diagnostic: aerosol}, minor: {observations: forcing, diagnostic: minor},
      solar: {observations: forcing, diagnostic: solar}, volcanic: {observations: forcing, diagnostic: volcanic}},
    models: {uncertain parameters: {step: annual-mean, upper_capacity: {loc: 7.3, scale: 1.1, lower: 0}, deep_capacity: 106,
        exchange: {loc: 0.7, scale: 0.2, lower: 0}, efficacy: {loc: 1.3, scale: 0.3, lower: 0}, forcing_2x: 3.7,
        noise: {loc: 0.05, scale: 0.01, lower: 0}, scales: {aerosol: {loc: 1, scale: 0.4}, volcanic: {distribution: uniform,
            loc: 0, scale: 1.25}}}, known parameters: {step: annual-mean, upper_capacity: 7.3, deep_capacity: 106,
        exchange: 0.7, efficacy: 1.3, forcing_2x: 3.7, noise: 0.05}}, ensembles: {cmip5-rcp85: {series: tas,
        sensitivity: ecs}, cmip6: {series: tas, sensitivity: ecs}}}
  observed-series: {kind: variability-series, period: [1850, 2024], draws: 2048, prior: {distribution: uniform, loc: 0, scale: 10},
    observed: {observations: hadcrut5, diagnostic: tas}, forcing: {co2: {observations: forcing, diagnostic: co2},
      gases: {observations: forcing, diagnostic: gases}, ozone: {observations: forcing, diagnostic: ozone}, aerosol: {
        observations: forcing, diagnostic: aerosol}, minor: {observations: forcing, diagnostic: minor}, solar: {
        observations: forcing, diagnostic: solar}, volcanic: {observations: forcing, diagnostic: volcanic}},
    model: {step: annual-mean, upper_capacity: {loc: 7.3, scale: 1.1, lower: 0}, deep_capacity: 106, exchange: {
        loc: 0.7, scale: 0.2, lower: 0}, efficacy: {loc: 1.3, scale: 0.3, lower: 0}, forcing_2x: 3.93, noise: {
        distribution: uniform, loc: 0.02, scale: 0.18}, scales: {aerosol: {loc: 1, scale: 0.4}, volcanic: {distribution: uniform,
          loc: 0, scale: 1.25}}}, error: {distribution: uniform, loc: 0, scale: 0.1}}
---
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
  today: {kind: energy-budget, base: [1850, 1900], final: [2006, 2024], changes: {observed_warming: {observations: hadcrut5,
        diagnostic: tas}, co2: {observations: forcing, diagnostic: co2}, gases: {observations: forcing, diagnostic: gases,
        range: [forcing-p05, forcing-p95]}, ozone: {observations: forcing, diagnostic: ozone, range: [forcing-p05,
          forcing-p95]}, aerosol: {observations: forcing, diagnostic: aerosol, range: [forcing-p05, forcing-p95]},
      minor: {observations: forcing, diagnostic: minor, range: [forcing-p05, forcing-p95]}, solar: {observations: forcing,
        diagnostic: solar, range: [forcing-p05, forcing-p95]}, volcanic: {observations: forcing, diagnostic: volcanic,
        range: [forcing-p05, forcing-p95]}, heat: {observations: heat, diagnostic: ocean, of: uptake, error: ocean-error,
        share: 0.91, earlier: 'normal(0.15, 0.075)'}}, terms: {co2_error: 'normal(1, 0.073)'}, warming: 'observed_warming
      + normal(0, 0.05) + normal(0, 0.08)', forcing: co2 * co2_error + gases + ozone + aerosol + minor + solar
      + volcanic, uptake: 'heat + normal(0, 0.045) + normal(0, 0.045)', forcing_2x: 3.93 * co2_error, pattern_effect: {
      loc: 0.5, scale: 0.30488}, priors: {Cauchy prior: {distribution: cauchy, loc: 2.5, scale: 3, lower: 0,
        upper: 10}, uniform prior: {distribution: uniform, loc: 0, scale: 10}}, thresholds: [4.5], variants: {
      no pattern effect: {pattern_effect: 0}}}
  lewis-curry: {kind: energy-budget, warming: {loc: 0.716, scale: 0.09}, uptake: {loc: 0.363, scale: 0.131}, forcing_2x: 3.71
      * gas_error, forcing: (2.565 - 0.263) * gas_error + aerosol + ozone + soot_on_snow + contrails + solar
      + volcanic, terms: {gas_error: 'normal(1, 0.1224)', aerosol_error: '0.866 * skewed(-1.9, -0.875, -0.1)
        / -0.9 - 0.356', aerosol: '-0.909 * (aerosol_error + 0.5 * skewed(-1.9, -0.875, -0.1) / -0.9) + 0.214
        * (aerosol_error + 0.5 * skewed(-1.9, -0.875, -0.1) / -0.9)', ozone_error: 'normal(1, 0.376)', ozone: '0.259
        * normal(ozone_error, 0.376) - 0.023 * normal(ozone_error, 0.376)', soot_on_snow: '(0.041 - 0.020) *
        skewed(0.02, 0.04, 0.09) / 0.04 * normal(3, 0.608)', contrails: '0.037 * skewed(0.02, 0.05, 0.15) / 0.05',
      solar_error: 'normal(1, 0.716)', solar: '0.032 * normal(solar_error, 0.716) + 0.011 * normal(solar_error,
        0.716) + normal(0, 0.0304) + normal(0, 0.0304)', volcanic_error: 'normal(1, 0.120)', volcanic: '-0.099
        * normal(volcanic_error, 0.120) + 0.083 * normal(volcanic_error, 0.120) + normal(0, 0.0437) + normal(0,
        0.0437)'}, published: [{source: Lewis and Curry 2015, label: Lewis and Curry 2015, quantity: S, values: {
          p05: 1.05, p17: 1.25, p50: 1.64, p83: 2.45, p95: 4.05}, tolerance: 0.1}]}
  historical: {kind: energy-budget, warming: {loc: 0.77, scale: 0.08}, forcing: {loc: 1.6, scale: 0.598}, priors: {Cauchy prior: {
        distribution: cauchy, loc: 2.5, scale: 3, lower: 0, upper: 10}, uniform prior: {distribution: uniform,
        loc: 0, scale: 10}}, runaway: drop, published: [{source: Annan and Hargreaves 2020, method: sampled ratio,
        values: {p05: 1.1, p95: 4.4}}]}
  feedback: {kind: energy-budget, feedback: {loc: -2.3, scale: 0.7}, priors: {Cauchy prior: {distribution: cauchy, loc: 2.5,
        scale: 3, lower: 0, upper: 10}, uniform prior: {distribution: uniform, loc: 0, scale: 10}}, runaway: drop}
  heat-uptake: {kind: energy-budget, warming: {loc: 0.9, scale: 0.1}, forcing: {loc: 2.24, scale: 0.5}, uptake: 0.68, priors: {
      Cauchy prior: {distribution: cauchy, loc: 2.5, scale: 3, lower: 0, upper: 10}}, vary: {uptake: [0.83]},
    published: [{source: 'Annan, BlueSkiesResearch.org.uk', values: {p05: 1.41, p50: 2.35, p95: 4.61}, tolerance: 0.03}]}
---
analyses:
  sherwood: {kind: synthesis, prior: {of: feedback, distribution: uniform, loc: -20, scale: 20}, forcing_2x: {loc: 4.0,
      scale: 0.3}, zeta: {loc: 0.06, scale: 0.2}, use: [process, historical, glacial, Pliocene], ceiling: 100,
    thresholds: [4.5, 6], lines: {process: {type: direct, record: process studies of feedbacks, of: feedback,
        estimate: {loc: -1.3, scale: 0.44}}, historical: {type: historical, record: surface temperature, years: [
          1861, 2018], warming: {loc: 1.03, scale: 0.08537}, uptake: {loc: 0.6, scale: 0.18293}, pattern_effect: {
          loc: 0.5, scale: 0.30488}, co2_doublings: 0.43255, other_forcing: gases + ozone + land_use + vapour
          + soot_on_snow + contrails + solar + volcanic + 0.8152 / 0.87 * (aerosol_radiation + aerosol_cloud),
        terms: {gases: '0.9690 * split(1, 0.1268, 0.1147)', ozone: '0.3482 * normal(1, 0.3049) - 0.05 * normal(1,
            1.2195)', land_use: '-0.1064 * normal(1, 0.4065)', vapour: '0.0637 * split(1, 0.3049, 0.7622)', soot_on_snow: '0.02
            * normal(1, 0.4355)', contrails: '0.0477 * split(1, 0.3659, 1.2195)', solar: '0.0169 * normal(1,
            0.6098)', volcanic: '-0.113 * normal(1, 0.1829)', optical_depth: 'uniform68(0.02, 0.04)', aerosol_radiation: 'optical_depth
            * uniform68(-27, -20) * (1 - uniform68(0.59, 0.71)) + uniform68(-0.1, 0.1) + optical_depth * uniform68(-0.3,
            -0.1) * uniform68(17, 35)', aerosol_cloud: 'optical_depth / uniform68(0.13, 0.17) * uniform68(0.3,
            0.8) * (droplets + liquid_water + cloud_cover)', droplets: 'uniform68(-27, -26) * uniform68(0.19,
            0.29)', liquid_water: 'uniform68(-0.36, -0.011) * uniform68(-56, -54) * uniform68(0.21, 0.29)', cloud_cover: 'uniform68(0,
            0.1) * uniform68(-153, -91) * uniform68(0.59, 1.07)'}}, glacial: {type: glacial, record: Last Glacial
          Maximum, warming: {loc: -5, scale: 1}, co2_doublings: -0.57, other_forcing: {loc: -6.1455, scale: 2},
        state_dependence: {loc: 0.1, scale: 0.1}}, Pliocene: {type: pliocene, record: mid-Pliocene warm period,
        warming: {loc: 3, scale: 1}, co2: {loc: 375, scale: 25}, reference_co2: 284, other_gases: {loc: 0.4,
          scale: 0.1}, earth_system: {loc: 0.5, scale: 0.25}}, emergent constraints: {type: direct, record: emergent
          constraints on present-day climate, of: feedback, estimate: {loc: -1.01, scale: 0.6}}}, tests: {uniform prior on S: {
        prior: {distribution: uniform, loc: 0, scale: 20}}, with emergent constraints: {use: [process, historical,
          glacial, Pliocene, emergent constraints]}, fat tails: {zeta: {distribution: t, shape: {df: 5}, loc: 0.06,
          scale: 0.2}, change: {process: {estimate: 'student(-3.2, 0.1, 5) + student(1.15, 0.15, 5) + student(0.3,
              0.15, 5) + student(0.45, 0.33, 5) + student(0, 0.15, 5) + student(0, 0.1, 5)'}, historical: {pattern_effect: {
              distribution: t, shape: {df: 5}, loc: 0.5, scale: 0.30488}}, glacial: {other_forcing: {distribution: t,
              shape: {df: 5}, loc: -6.1455, scale: 2}, state_dependence: {distribution: t, shape: {df: 5}, loc: 0.1,
              scale: 0.1}}, Pliocene: {co2: {distribution: t, shape: {df: 5}, loc: 375, scale: 25}, earth_system: {
              distribution: t, shape: {df: 5}, loc: 0.5, scale: 0.25}}}}, without palaeoclimate: {use: [process,
          historical], envelope: false}}, variants: {all four (uniform S): {prior: {distribution: uniform, loc: 0,
          scale: 20}}}, published: [{source: Sherwood et al. 2020, label: Sherwood et al. 2020, quantity: S,
        values: {p05: 2.3, p17: 2.6, p50: 3.1, p83: 3.9, p95: 4.7, mean: 3.2}, tolerance: 0.06}]}
  annan2006: {kind: synthesis, prior: {distribution: flat}, thresholds: [4.5, 6], lines: {20th-century warming: {type: direct,
        record: surface temperature, years: [1901, 2000], estimate: {distribution: gamma, shape: {a: 3.2}, scale: 1.36}},
      volcanic cooling: {type: direct, record: cooling after eruptions, estimate: {distribution: gamma, shape: {
            a: 8.5}, scale: 0.4}}, glacial: {type: direct, record: Last Glacial Maximum, estimate: {loc: 2.7,
          scale: 1.7}}}, published: [{source: Annan and Hargreaves 2006, inputs: model-recalled, tolerance: 0.05,
        quantity: 2.5% point of S, values: {value: 1.7}}]}
---
ensembles:
  cmip6: {collection: cmip6-global, physics: pool}
observations:
  ar6: {collection: ar6-forcing}
  igcc: {collection: igcc-temperature}
diagnostics:
  total: {statistic: series, variable: total}
  aerosol: {statistic: series, variable: aerosol}
  temperature: {statistic: series, variable: tas}
  heat: {statistic: series, variable: Central Estimate Full-depth}
  control-temperature: {statistic: series, variable: tas, experiment: piControl}
  control-radiation: {statistic: series, variable: rtnt, experiment: piControl}
analyses:
  calibration: {kind: calibration, simulator: {forcing: {data: ar6, add: total, subtract: aerosol}, scaled: {aerosol: {data: ar6,
          add: aerosol, reference: [1980, 1989]}}, forcing_2x: 3.93, depth: 75, ocean_fraction: 0.71}, parameters: {
      S: {range: [0.5, 15], step: 0.1, bounds: [0, null], units: K, label: Climate sensitivity}, k: {range: [
          0, 8], step: 0.1, bounds: [0, null], units: cm/√s, label: Root of ocean diffusivity}, aerosol: {range: [
          -2.5, 0.5], step: 0.05, units: W m-2, label: 1980s aerosol forcing}}, control: {data: cmip6, surface: control-temperature,
      radiation: control-radiation}, observables: {surface: {of: surface, series: {data: igcc, add: temperature},
        period: [1946, 1995], baseline: [1906, 1995], truncation: 5, law: student}, ocean: {of: heat, statistic: trend,
        period: [1955, 1998], years: 44, values: [145], sd: 45, law: gaussian}}, variants: {4 EOFs: {observables.surface.truncation: 4}},
    published: [{source: Forest et al. 2006, label: Forest et al. 2006, method: uniform, quantity: S, values: {
          p05: 2.1, p95: 8.9}}]}
---
observations:
  ar5: {collection: ar5-forcing}
diagnostics:
  co2: {statistic: series, variable: CO2}
  other-gases: {statistic: series, variable: GHG.Other}
analyses:
  priors: {kind: priors-compared, simulator: {forcing: {data: ar5, add: [co2, other-gases]}, forcing_2x: 3.71, depth: 75,
      ocean_fraction: 1}, parameters: {S: {range: [0.1, 20], step: 0.05, bounds: [0, null], units: K, label: Climate
          sensitivity}, k: {range: [0, 5], step: 0.05, bounds: [0, null]}}, warming: {period: [1900, 1999], median: 0.84,
      log_sd: 0.275}, heat_capacity: {period: [1957, 1994], heat: 144.7, heat_sd: 45, warming: 0.338, warming_sd: 0.066},
    coverage: {truths: [[1.5, 0.4], [2.4, 0.4], [3, 0.8], [5, 0.4], [8, 0.6]], draws: 1000}, variants: {unfitted warming: {
        warming: {period: [1900, 1999], median: 0.97, log_sd: 0.1683}, inputs: warming unfitted and model-recalled;
          heat content model-recalled; forcing substituted}}, published: [{source: Lewis 2014, values: {p50: 2.4}}]}
---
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
  example: {kind: confirmation, models: {linear: {simulator: {powers: {alpha: 1, beta: 0}}, parameters: {alpha: {values: [
              1, 2, 3, 4]}, beta: {values: [1, 2, 3, 4]}}}, quadratic: {simulator: {powers: {alpha: 2, beta: 0}},
        parameters: {alpha: {values: [1, 2, 3, 4]}, beta: {values: [1, 2, 3, 4]}}}}, observables: {y: {times: [
          0, 0.5, 1, 1.5, 2], values: [1.8, 3.1, 3.9, 5.4, 6.6]}}, errors: {gaussian: {kind: gaussian, sd: 1},
      autocorrelated: {kind: gaussian, sd: 1, autocorrelation: 0.6}, within 1.25: {kind: tolerance, within: 1.25},
      within 0.75: {kind: tolerance, within: 0.75}}, catch_all: [0.05, 0.1, 0.5, 1], split: {first: 3, draws: 50000},
    variants: {small slopes more plausible: {models.linear.parameters.alpha.weights: [0.7, 0.1, 0.1, 0.1], models.quadratic.parameters.alpha.weights: [
          0.7, 0.1, 0.1, 0.1], split: null}}}
  natural-forcing: {kind: confirmation, models: {all forcings: {simulator: {forcing: {data: ar6, add: total, subtract: aerosol},
          scaled: {aerosol: {data: ar6, add: aerosol, reference: [1990, 1990]}}, forcing_2x: 3.93}, parameters: {
          S: {range: [1, 5], step: 0.1, units: K, label: Climate sensitivity}, k: {range: [0, 3], step: 0.1,
            units: cm/√s, label: Root of ocean diffusivity}, aerosol: {range: [-3, 0], step: 0.05, units: W m-2,
            label: 1990 aerosol forcing, thresholds: [-1.5]}}}, anthropogenic: {simulator: {forcing: {data: ar6,
            add: total, subtract: [aerosol, natural]}, scaled: {aerosol: {data: ar6, add: aerosol, reference: [
                1990, 1990]}}, forcing_2x: 3.93}, parameters: {S: {range: [1, 5], step: 0.1, units: K, label: Climate
              sensitivity}, k: {range: [0, 3], step: 0.1, units: cm/√s, label: Root of ocean diffusivity}, aerosol: {
            range: [-3, 0], step: 0.05, units: W m-2, label: 1990 aerosol forcing, thresholds: [-1.5]}}}}, control: {
      data: cmip6, surface: control-temperature}, observables: {decades: {of: surface, series: {data: igcc, add: temperature},
        period: [1860, 1999], law: gaussian}, years: {of: surface, series: {data: igcc, add: temperature}, period: [
          1860, 1999], years: 1}}, errors: {control runs: {kind: control, observables: decades}, doubled variance: {
        kind: control, observables: decades, inflation: 2}, annual AR(1): {kind: gaussian, observables: years,
        sd: unknown, autocorrelation: 0.6}, annual independent: {kind: gaussian, observables: years, sd: unknown}},
    headline: [S, aerosol], variants: {to 2019: {observables.decades.period: [1860, 2019], observables.years.period: [
          1860, 2019]}}, published: [{source: 'Harvey and Kaufmann 2002, lower end', quantity: aerosol, values: {
          p05: -1.5}}]}
  consistency: {kind: confirmation, models: {normal prior: {simulator: {forcing: {data: ar6, add: total, subtract: indirect},
          scaled: {indirect: {data: ar6, add: indirect, reference: [2000, 2000]}}, forcing_2x: 3.93}, parameters: {
          indirect: {range: [-4, 2], step: 0.05, prior: {loc: -1, scale: 1}, units: W m-2, label: Indirect aerosol
              forcing in 2000, thresholds: [-1.2, 0]}, S: {range: [1, 10], step: 0.1, units: K, label: Climate
              sensitivity}, k: {values: [0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5], units: cm/√s, label: Root
              of ocean diffusivity}}}, uniform prior: {simulator: {forcing: {data: ar6, add: total, subtract: indirect},
          scaled: {indirect: {data: ar6, add: indirect, reference: [2000, 2000]}}, forcing_2x: 3.93}, parameters: {
          indirect: {range: [-2, 0], step: 0.05, prior: null, units: W m-2, label: Indirect aerosol forcing in
              2000, thresholds: [-1.2, 0]}, S: {range: [1, 10], step: 0.1, units: K, label: Climate sensitivity},
          k: {values: [0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5], units: cm/√s, label: Root of ocean
              diffusivity}}}}, observables: {surface: {of: surface, statistic: trend, series: {data: igcc, add: temperature},
        period: [1900, 2000], years: 100, sd: 0.1}, ocean: {of: heat, statistic: trend, values: [131.8], period: [
          1955, 1995], years: 40, sd: 45}}, errors: {within 1 SD: {kind: tolerance, within: 1, misfit: mean},
      within 2 SD: {kind: tolerance, within: 2, misfit: mean}, gaussian: {kind: gaussian}}, published: [{source: 'Knutti
          et al. 2002, about 90%', quantity: indirect, values: {p05: -1.5, p95: 0.2}}]}
