"""Reading netCDF files: CMIP archives, reanalyses and observed products."""

import os

# On some parallel file systems every lock fails, and HDF5 then refuses to open sound files.
# It reads this variable once, when it is loaded, and jobs inherit it.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
