"""What every layer needs: errors, durable files, text, dates, and shell and Markdown syntax."""

import time

LOADED_AT = time.time_ns()  # a file of ours that changed later may not be the code that runs
