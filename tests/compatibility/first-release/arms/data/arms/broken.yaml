system:
  chat: {base_url: 'http://127.0.0.1:46243', model: broken}
