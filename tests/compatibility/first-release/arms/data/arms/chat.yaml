system:
  chat: {base_url: 'http://127.0.0.1:46243', model: m, price_per_mtok: {input: 1, output: 2}}
  version: 1.1
params: {temperature: 0, response_format: {type: json_schema, json_schema: {schema: {properties: {answer: {}, why: {}}}}}}
