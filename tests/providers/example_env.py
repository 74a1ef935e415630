"""Each provider's block of .env.example, pointed at a stand-in."""

import re
from pathlib import Path

from tests.providers.anthropic_api import Anthropic
from tests.providers.gemini_api import Gemini
from tests.providers.ollama_api import Ollama
from tests.providers.openai_hosts import Azure, Groq, OpenAI, OpenRouter

HOSTS = {
    "openai": OpenAI,
    "azure_openai": Azure,
    "anthropic": Anthropic,
    "google_genai": Gemini,
    "ollama": Ollama,
    "groq": Groq,
    "openrouter": OpenRouter,
}
EXAMPLE = (Path(__file__).parents[2] / ".env.example").read_text(encoding="utf-8")
BLOCKS = [
    dict(re.findall(r"(?m)^# ([A-Z_]+)=(.*)$", block))
    for block in EXAMPLE.split("\n\n")
    if block.startswith("# ---")
]


def block_for(provider):
    return next(block for block in BLOCKS if block["COURSE_MODEL"].startswith(f"{provider}:"))


def pointed_at(server, block):
    return block | {
        "AZURE_OPENAI_ENDPOINT" if "AZURE_OPENAI_ENDPOINT" in block else "COURSE_BASE_URL": server.url
    }


def key_in(block):
    return next((value for name, value in block.items() if name.endswith("_API_KEY")), "")
