fields:
  fingerprint: {type: text, description: Signals with one cause share it.}
  source: {type: choice, values: [errors, alerts, support, staging], public: true}
  level: {type: choice, values: [warning, error, fatal], public: true}
  service: {type: choice, values: [checkout, search, billing, ingest, accounts], public: true}
