# The weighting study for ESMValTool. end_to_end.py adds the data sets.
documentation:
  title: Weighting benchmark
  description: Weights from the climatology, variability and trend of temperature.
  authors: [unmaintained]

preprocessors:
  climatology:
    regrid: &grid {target_grid: 2.5x2.5, scheme: area_weighted}
    climate_statistics: {operator: mean}
  variability:
    custom_order: true
    annual_statistics: {operator: mean}
    regrid: *grid
    detrend: {dimension: time, method: linear}
    climate_statistics: {operator: std_dev}
  trend:
    custom_order: true
    annual_statistics: {operator: mean}
    regrid: *grid
    linear_trend: {coordinate: time}
  series:
    custom_order: true
    area_statistics: {operator: mean}
    annual_statistics: {operator: mean}
    anomalies:
      period: full
      reference: &baseline
        {start_year: 1995, start_month: 1, start_day: 1, end_year: 2014, end_month: 12, end_day: 30}

diagnostics:
  weights:
    variables:
      tas_CLIM: &observed
        short_name: tas
        mip: Amon
        timerange: 1980/2014
        preprocessor: climatology
        additional_datasets: [{dataset: Real, project: OBS6, type: reanaly, version: "1", tier: 1}]
      tas_STD: {<<: *observed, preprocessor: variability}
      tas_TREND: {<<: *observed, preprocessor: trend}
    scripts:
      climwip:
        script: weighting/climwip/main.py
        obs_data: OBS6
        combine_ensemble_members: true
        performance_sigma: 0.43
        performance_contributions: {tas_CLIM: 1, tas_STD: 1, tas_TREND: 2}
        independence_sigma: 0.54
        independence_contributions: {tas_CLIM: 1}
  series:
    variables:
      tas: {mip: Amon, timerange: 1960/2100, preprocessor: series}
    scripts:
      graph:
        script: weighting/weighted_temperature_graph.py
        ancestors: [weights/climwip, tas]
        weights: weights.nc
        settings: {<<: *baseline, central_estimate: mean, lower_bound: 5, upper_bound: 95}
  fields: # without the map script, which would download coastlines
    variables:
      future: {short_name: tas, mip: Amon, timerange: 2081/2100, preprocessor: climatology}
      present: {short_name: tas, mip: Amon, timerange: 1995/2014, preprocessor: climatology}
    scripts: null
