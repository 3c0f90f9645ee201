"""Reading gridded data: CMIP archives, reanalyses and observed products.

A series is made in four steps, which the workflow takes in separate jobs. Nothing here imports
`diagnostics`, so a new statistic rereads no archive.

1. Which series. `source.requests(needs, masks)` lists the `listing.SeriesRequest`s of a diagnostic,
   and for a study's read that is `read.requests()`. The list is empty unless the source is
   `gridded`. Requests with the same `key` are one series, and `widened` joins their years. Those
   whose sources have the same `reading` can share a pass over a model's files.
2. Which files. `listing.Listings().choose(request)` gives each model's `FileEntry`s, and the runs
   that are `set_aside`. It imports neither xarray nor, where names suffice, netCDF4. If a source is
   `generated`, then `source.files(folder)` lists its files before `source.write(folder)` makes
   them; pass `Listings` a function that calls the former.
3. Reducing. `reduce.reduce_model(runs.ModelFiles(name, files, source), requests)` yields every
   series of every run of one model, in one pass. `ModelFiles.opened_files` then lists what
   was read.
4. Using them later. `diagnostics.of_source.Evaluator` takes as `saved` a function that gives the
   runs of a request: those that were reduced, and then `reduced.unread(set_aside)`.

Files and xarray objects are both read through `store.Store`.
"""

import os

# On some parallel file systems every lock fails, and HDF5 then refuses to open sound files.
# It reads this variable once, when it is loaded, and jobs inherit it.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
