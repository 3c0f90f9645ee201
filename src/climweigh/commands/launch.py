"""`python -m snakemake`, less two seconds of waiting."""

import gc
import threading

if __name__ == "__main__":
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    from snakemake.cli import main

    try:
        main()
    finally:
        for thread in threading.enumerate():  # its scheduler leaves timers that have nothing to do
            if isinstance(thread, threading.Timer):
                thread.cancel()
        gc.freeze()
