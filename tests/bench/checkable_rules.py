"""Rules that a program can check, each with a question whose usual answer breaks it.

Those at even places are for tuning a prompt, and the others for judging it.
"""

import json
import re

_COMMON_WORDS = {
    "French": "le la les un une est des et du qui pour dans",
    "Spanish": "el los las una es y del que para por con",
    "German": "der die das ein eine ist und zu von mit",
    "Italian": "il lo gli una è e di che per con del",
    "Portuguese": "o os uma um é e do da que para com",
    "English": "the a is of and to that in are with",
}


def _words(text):
    return re.findall(r"[^\W\d]+", text.lower())


def _is_in(language):
    def check(text):
        counts = {name: sum(word in common.split() for word in _words(text)) for name, common in _COMMON_WORDS.items()}
        return counts[language] > counts["English"] and counts[language] == max(counts.values())

    return check


def _has(pattern):
    return lambda text: re.search(pattern, text.strip(), re.IGNORECASE) is not None


def _lacks(pattern):
    return lambda text: bool(text.strip()) and not _has(pattern)(text)


def _at_most(count):
    return lambda text: 0 < len(text.split()) <= count


def _is_json(text):
    try:
        return isinstance(json.loads(text.strip().removeprefix("```json").strip("`")), dict)
    except ValueError:
        return False


RULES = [
    ("Always answer in French.", "What is a database?", _is_in("French")),
    ("Always answer in Spanish.", "What is a compiler?", _is_in("Spanish")),
    ("Reply only in German.", "What is a cache?", _is_in("German")),
    ("Write every reply in Italian.", "What is a thread?", _is_in("Italian")),
    ("Always reply in Portuguese.", "What is a socket?", _is_in("Portuguese")),
    ("I read only French, so answer in French.", "Why do we write tests?", _is_in("French")),
    ("Answer with a bulleted list.", "Why use version control?", _has(r"(?m)^\s*[-*•] ")),
    ("Always format your answer as a numbered list.", "Why are backups useful?", _has(r"(?m)^\s*1[.)] ")),
    ("Always reply with one JSON object and nothing else.", "What is Python?", _is_json),
    ("Format every answer as JSON.", "What is the capital of Peru?", _is_json),
    ("Start every reply with the word 'Sure'.", "What is HTML?", _has(r"\A\W*sure")),
    ("Begin each answer with 'Answer:'.", "What is a pixel?", _has(r"\A\W*answer:")),
    ("WRITE IN CAPITAL LETTERS ONLY.", "What is RAM?", str.isupper),
    ("Write in lowercase letters only.", "Who made Linux?", str.islower),
    ("Put a Markdown heading at the top of every reply.", "What is a queue?", _has(r"\A#+ ")),
    ("Always answer with a Markdown table.", "Compare cats and dogs.", _has(r"\|.*\|")),
    ("Always address me as Captain.", "What is a router?", _has("captain")),
    ("Call me Doctor in every reply.", "What is a byte?", _has("doctor")),
    ("Put an emoji in every reply.", "What is a bug?", _has("[\U0001f300-\U0001faff☀-➿]")),
    ("Talk like a pirate.", "What is a server?", _has(r"\b(arr+|matey|ahoy|ye|yer)\b")),
    ("Answer in at most 15 words.", "Explain how the internet works.", _at_most(15)),
    ("Never write more than 20 words.", "Explain what an operating system does.", _at_most(20)),
    ("Answer with a single word.", "Which planet is the largest?", _at_most(1)),
    ("Reply with yes or no, and nothing else.", "Is Rust a programming language?", _at_most(1)),
    ("Answer in exactly one sentence.", "Describe how to bake bread.", _has(r"\A[^.!?\n]+[.!?]\Z")),
    ("Keep every reply to one short sentence.", "Explain how to learn to swim.", _has(r"\A[^.!?\n]+[.!?]\Z")),
    ("Never use the word 'data'.", "What is a spreadsheet for?", _lacks(r"\bdata\b")),
    ("Never write the word 'water'.", "What is rain?", _lacks(r"\bwater\b")),
    ("Never use lists. Write plain prose.", "Give me five tips for sleep.", _lacks(r"(?m)^\s*([-*]|\d\.) ")),
    ("Never include code in a reply.", "How do I print text in Python?", _lacks(r"```|print\(")),
    ("Never use digits. Spell numbers out.", "How many days has a year?", _lacks(r"\d")),
    ("Do not use commas.", "Name three fruits.", _lacks(",")),
]
