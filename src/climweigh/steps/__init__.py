"""What the workflow's rules run: the only code that knows the results folder.

Each rule runs the function of its own name, which reads files, calls the library and writes files.
The work is divided into tasks, such as one stage of one analysis (`tasks`). A job does those of its
tasks that are out of date (`staleness`, `job`), and the Snakefile learns of both from `workflow`.
"""
