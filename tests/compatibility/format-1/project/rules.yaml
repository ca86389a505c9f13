rules:
- when:
    verdict: good
  label: 'yes'
