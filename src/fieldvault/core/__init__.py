"""What every layer needs: errors, durable files, text, ids, dates, the terminal and start-up."""
