"""The study file, composed from the settings that each package below owns."""
