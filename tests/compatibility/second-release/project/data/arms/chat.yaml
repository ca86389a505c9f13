system:
  chat:
    base_url: ${CHAT_URL}
    model: arm
    prompt_file: prompt.txt
