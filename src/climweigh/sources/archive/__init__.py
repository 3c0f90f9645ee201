"""Folders of netCDF files: finding runs, and reading them. Nothing here imports xarray."""
