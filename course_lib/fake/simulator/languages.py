"""Which language a request is in, and the little that can be made of one that is not in English."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from course_lib.fake.simulator.text import GRAMMAR, tokens

# By the first word of a letter's Unicode name.
SCRIPTS = {"HIRAGANA": "Japanese", "KATAKANA": "Japanese", "CJK": "Chinese", "HANGUL": "Korean"}
SCRIPTS |= {"CYRILLIC": "Russian", "DEVANAGARI": "Hindi"}
SCRIPTS |= {name.upper(): name for name in ("Arabic", "Hebrew", "Greek", "Thai", "Bengali", "Tamil")}
FUNCTION_WORDS = {
    "Spanish": "el la los las mi mis es está dónde donde qué que cuánto cuándo cómo por para un una de y hola gracias",
    "French": "le la les mon ma mes est où quel quelle combien je vous pour un une de du des et pas bonjour merci",
    "German": "der die das mein meine ist wo wie ich sie für ein eine und nicht bitte möchte hallo danke guten",
    "Portuguese": "o os meu minha é está onde qual quanto eu você por para um uma de não quero olá obrigado obrigada",
    "Italian": "il lo la mio mia è dov dove qual quanto io per un una di del non voglio vorrei ciao grazie",
}
GREETING = re.compile(
    r"(?i)\b(?:hola|bonjour|hallo|olá|ciao|guten tag|привет)\b|你好|您好|こんにちは|안녕|مرحبا|नमस्ते"
)
THANKS = re.compile(
    r"(?i)\b(?:gracias|merci|danke|obrigad[oa]|grazie|спасибо)\b|谢谢|謝謝|ありがとう|감사|شكرا"
)
ASKED_FOR = re.compile(
    r"(?i)(?:\b(?:and|but|please|(?:can|could) you) ){0,3}\b(?:answer|reply|respond|speak)(?: to)?(?: me)? in "
    rf"({'|'.join([*SCRIPTS.values(), *FUNCTION_WORDS, 'English', 'Dutch', 'Polish', 'Turkish'])})"
    r"\b(?:,? please)?[.,:!?]?"
)


def reply_language(text: str) -> str:
    asked = ASKED_FOR.search(text)
    return asked[1].title() if asked else language_of(text)


def language_of(text: str) -> str:
    words = re.findall(r"[^\W\d_]+", text)
    # A capital in the middle marks a name, such as "La Paz".
    own = {word.lower() for at, word in enumerate(words) if not (at and word.istitle())}
    english = len(own & GRAMMAR - {"me", "do", "no", "a", "so", "as"})
    letters = Counter(
        SCRIPTS.get(unicodedata.name(c, "?").split()[0]) for c in "".join(words) if not c.isascii()
    )
    del letters[None]
    if letters.total() > (len("".join(words)) / 2 if english else 1):
        return "Japanese" if "Japanese" in letters else str(letters.most_common(1)[0][0])
    counts = {name: len(own & {*known.split()}) for name, known in FUNCTION_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    is_a_greeting = len(words) <= 2 and (GREETING.search(text) or THANKS.search(text))
    return best if counts[best] > english + (not is_a_greeting) else "English"


@lru_cache(maxsize=1024)
def in_english(text: str) -> str:
    """A request in another language as one in English. Its verbs are not understood, so it changes nothing."""
    text = ASKED_FOR.sub("", text).strip() or text
    if language_of(text) == "English":
        return text
    # Chinese and Japanese put no spaces around a number, and may write it with wide digits.
    readable = re.sub(r"[^\x00-\x7f]", " ", unicodedata.normalize("NFKC", text))
    if keys := dict.fromkeys(token.text for token in tokens(readable) if token.is_id):
        return f"Look up {' and '.join(keys)}."
    is_short = len(text.split()) <= 4
    return (
        "Thanks."
        if is_short and THANKS.search(text)
        else "Hello."
        if is_short and GREETING.search(text)
        else text
    )
