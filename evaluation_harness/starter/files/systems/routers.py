"""An arm's callable gets an item's input and the arm's params, and returns its output."""

KEYWORDS = {
    "billing": ["charge", "invoice", "refund", "pay", "card", "price", "bill", "receipt", "tax"],
    "shipping": ["parcel", "deliver", "track", "arriv", "courier", "ship", "box", "order"],
    "account": ["password", "log", "sign", "account", "email", "profile", "code", "username"],
}


def constant(text: str, queue: str) -> str:
    return queue


def keywords(text: str, n_words: int) -> str:
    def hits(queue: str) -> int:
        return sum(word in text.lower() for word in KEYWORDS[queue][:n_words])

    return max(KEYWORDS, key=hits)
