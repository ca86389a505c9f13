system:
  http: {url: 'http://127.0.0.1:46243', headers: {X-Stage: '${STAGE}'}}
