description: |
  A chat model that sees the signal and every probe answer. It is in no goal. Point it at an
  endpoint, then: `evh run --goal triage --arm chat`, and add it to the goal's `arms`.
system:
  chat:
    base_url: http://localhost:8000/v1
    model: your-model
    # api_key_env: OPENAI_API_KEY
    # price_per_mtok: {input: 1, output: 4}
    prompt: |
      You triage signals from production. Missing a real problem is five times as bad as a false
      alarm. Answer with one word: dismiss, file, escalate or cleanup.

      Signal: {signal}
      Probe answers: {probes}
params: {temperature: 0}
