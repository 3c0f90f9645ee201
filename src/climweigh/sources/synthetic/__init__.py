"""A made-up world, as series in memory or as an archive of netCDF files."""
