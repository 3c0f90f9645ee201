"""The perfect-model test. It knows what a method is, but no particular one."""
