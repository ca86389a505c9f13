description: What happened next, as a cheap stand-in for a verdict.
rules:
  # An issue that stayed open for days was probably being worked on.
  - {range: {hours_open: {min: 36}}, label: [file, escalate]}
  - {range: {hours_open: {max: 12}}, label: [dismiss, cleanup]}
  - {exists: [hours_open], skip: true}
  - {when: {recurred: false}, min_age_days: 7, label: [dismiss, cleanup]}
