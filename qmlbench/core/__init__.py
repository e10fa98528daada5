"""What every layer shares: errors, hashes, seeds, settings, files and the ledger."""
