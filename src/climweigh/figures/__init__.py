"""Drawing. `kinds` lists the function that offers the figures of each kind of analysis."""
