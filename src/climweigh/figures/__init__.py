"""Drawing. Each kind of analysis has a module of its name, with a `draw` function."""
