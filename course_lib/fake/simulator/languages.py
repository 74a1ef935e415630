"""Which language a request is in, and the little that can be made of one that is not in English."""

import re
import unicodedata

from course_lib.fake.simulator.clauses import text_features
from course_lib.fake.simulator.network import network
from course_lib.fake.simulator.text import tokens

THANKS = re.compile(r"(?i)gracias|merci|danke|obrigad|grazie|спасибо|谢|謝|ありがとう|감사|شكرا")
GREETING = re.compile(r"(?i)hola|bonjour|hallo|olá|ciao|guten tag|привет|[你您]好|こんにちは|안녕|مرحبا|नमस्ते")
ASKED_FOR = re.compile(
    r"\b(?i:(?:(?:and|but|please|c(?:an|ould) you) ){0,3}(?:answer|reply|respond|speak)(?: to)?(?: me)? in) "
    r"(?i:(\w+(?:ish|ese|an|ch|ic)|hindi|greek|thai))\b(?:,? please)?[.,:!?]?"
)


def language_of(text: str) -> str:
    """The one that it asks for an answer in, or else its own. In doubt, English."""
    chances, asked = network("languages").chances(text_features(text)), ASKED_FOR.search(text)
    own = max(chances, key=chances.__getitem__) if chances["English"] < 0.1 else "English"
    return asked[1].title() if asked else own


def in_english(text: str) -> str:
    """A request in another language as one in English. Its verbs are not understood, so it changes nothing."""
    if language_of(text := ASKED_FOR.sub("", text).strip() or text) == "English":
        return text
    # Chinese and Japanese put no spaces around a number, and may write it with wide digits.
    readable = re.sub(r"[^\x00-\x7f]", " ", unicodedata.normalize("NFKC", text))
    if keys := dict.fromkeys(token.text for token in tokens(readable) if token.is_id):
        return f"Look up {' and '.join(keys)}."
    polite = "Thanks." if THANKS.search(text) else "Hello." if GREETING.search(text) else text
    return polite if len(text.split()) <= 4 else text
