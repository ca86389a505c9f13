def answer(text):
    return text
