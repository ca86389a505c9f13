def plain(text):
    return "6" if text.endswith("9") else "5"


def signed(text):
    return "5,000" if text.endswith("9") else "-5"


def thinking(text):
    return "<think>5?</think>6"
