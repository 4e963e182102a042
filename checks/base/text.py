"""Keep other people's text from acting as anything but text."""


def printable(text: str) -> str:
    """Spell out control characters, such as terminal escapes and direction overrides."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
