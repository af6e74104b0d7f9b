"""What every layer needs: errors, durable files, text, ids, dates, the terminal and start-up."""

import time

LOADED_AT = time.time_ns()  # a file of ours that changed later may not be the code that runs
