system:
  chat: {base_url: 'http://127.0.0.1:46243', model: m}
params: {response_format: {json_schema: {schema: {properties: {why: {}, answer: {}}}}}}
