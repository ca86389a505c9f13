system:
  http: {url: 'http://127.0.0.1:46243'}
  version: 1
