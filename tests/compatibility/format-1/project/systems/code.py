def answer(text):
    return "yes"
