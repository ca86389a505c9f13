description: What the synthetic fleet did at the time, read from the ledger.
system:
  recorded: {capture: october, field: decided}
