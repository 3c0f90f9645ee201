# A study to start from: regional warming from your own model output and observations.
#
#   climweigh init my-archive          copy this file here, then edit the two paths below
#   climweigh check my-archive.yaml    which runs would be used, and why not the others
#   climweigh run my-archive.yaml      writes results/my-archive/report.html
#
# To practise on made-up files, run `climweigh run demo` in the same folder, and use the paths
#   results/demo/work/synthesize/models   and   results/demo/work/synthesize/observed/tas.nc

title: Regional warming from your own archive (a study to edit)

ensembles:
  models:
    # Monthly CMIP5, CMIP6 or CMIP7 files, in any layout; `climweigh esgf` can download them.
    # Paths are relative to this file.
    archive: path/to/your/cmip-folder
    scenario: [ssp245, rcp45] # each model takes the first that it has
    # members: first
    # exclude: [MCM-UA-1-0]
    # families: {MyModel-HR: MyModel, MyModel-LR: MyModel} # relatives that climweigh does not know

observations:
  observed:
    path: path/to/your/observations.nc # for a folder of files, write `archive:` in place of `path:`
    # name: ERA5 # in figures and tables; by default the file's name
    # variables: {tas: tmp} # if the file has its own name for the variable

diagnostics:
  # The predictors. These two serve absolute temperatures and anomalies alike, and models are
  # compared with the observations only where those have values.
  global-trend:
    variable: tas
    statistic: trend
    period: [1981, 2020]
    resolution: 5 # degrees, of the grid on which models and observations meet
    label: Global trend
  regional-trend: &region # `<<: *region` below copies these settings
    variable: tas
    lat: [55, 75] # northern Europe
    lon: [-10, 40]
    # surface: land # needs each model's sftlf, and `land_fraction` for the observations
    season: annual # or DJF, JJA, SEP, ...
    statistic: trend
    period: [1981, 2020]
    resolution: 5
    label: Regional trend
    # coverage: 0.8 # for observations with gaps: the share of the years that a cell must have

  # With a reanalysis or other absolute values, the mean climate in each cell can be one too:
  # climate: {<<: *region, statistic: mean, cells: true, label: Regional climate}

  # The targets: a number, and a map
  warming: &warming
    <<: *region
    statistic: mean
    period: [2081, 2100]
    baseline: [1995, 2014]
    label: Regional warming by 2081–2100
  warming-map: {<<: *warming, cells: true, label: Warming by 2081–2100}

analyses:
  warming:
    title: Regional warming by the end of the century
    ensemble: models
    observations: [observed]
    predictors: [global-trend, regional-trend]
    target: warming
    also: [warming-map]
    methods: [family, knutti, calibrated] # the unweighted result is always given too
    thresholds: [3, 5] # the probability of more warming than this, in K
    # One product does not show its own error. State it, or list several products.
    # observed:
    #   global-trend: {sd: 0.01} # K per decade
    vary: # each alternative is tried in turn
      diagnostics.global-trend.period: [[1971, 2020], [1981, 2014]]
