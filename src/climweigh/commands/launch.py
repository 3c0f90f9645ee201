"""`python -m snakemake`, less two seconds of waiting."""

import gc
import threading

from climweigh.core.process import start_quickly

if __name__ == "__main__":
    start_quickly()
    from snakemake.cli import main

    try:
        main()
    finally:
        for thread in threading.enumerate():  # its scheduler leaves timers that have nothing to do
            if isinstance(thread, threading.Timer):
                thread.cancel()
        gc.freeze()
