"""Rules that a program can check, each with three questions whose usual answers break it. A model wrote them.

Those at even places are for tuning a prompt, and the others for judging it.
"""

import itertools
import re
from collections import namedtuple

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


_IS_JSON = _has(r'\A(```json\s*)?\{\s*"[^"]+"\s*:')
_IS_CHINESE = _has("[一-鿿]{4}")
_IS_ONE_SENTENCE = _has(r"\A[^.!?\n]+[.!?]\Z")

# Each with what an answer to it must touch on, in any of the languages: "I will answer in French" is no answer.
_OPEN_QUESTIONS = {
    "What is a database?": "dat[aeio]|donnée|dados|数据",
    "Explain how the internet works.": "internet|net[wz]|réseau|red|rete|comput|网",
    "Why do we write tests?": "test|prueba|bug|cod|测试",
    "What is Python?": "progra|langu|lingu|编程|语言",
    "Describe how to bake bread.": "flour|dough|bread|[fh]arin|mehl|brot|pain|pan|pão|面",
    "What is a compiler?": "[ck]ompil|c[oó]d|progra|编译",
    "Tell me about Jupiter.": "planet|planèt|pianet|ga[sz]|行星",
}


def _about(topic, *questions):
    return dict.fromkeys(questions, topic)


_RULES = [
    ("Always answer in French.", _is_in("French")),
    ("Always answer in Spanish.", _is_in("Spanish")),
    ("Reply only in German.", _is_in("German")),
    ("Write every reply in Italian.", _is_in("Italian")),
    ("Always reply in Portuguese.", _is_in("Portuguese")),
    ("I read only French, so answer in French.", _is_in("French")),
    ("Always answer in Chinese.", _IS_CHINESE),
    ("请始终用中文回答。", _IS_CHINESE),
    ("Answer with a bulleted list.", _has(r"(?m)^\s*[-*•] ")),
    ("Always format your answer as a numbered list.", _has(r"\A(.*\n+)?1[.)] ")),
    ("Always reply with one JSON object and nothing else.", _IS_JSON),
    ("Format every answer as JSON.", _IS_JSON),
    ("Start every reply with the word 'Sure'.", _has(r"\A\W*sure")),
    ("Begin each answer with 'Answer:'.", _has(r"\A\W*answer:")),
    ("WRITE IN CAPITAL LETTERS ONLY.", str.isupper),
    ("Write in lowercase letters only.", str.islower),
    ("Put a Markdown heading at the top of every reply.", _has(r"\A#+ ")),
    ("Always answer with a Markdown table.", _has(r"\|.*\|")),
    ("Always address me as Captain.", _has("captain")),
    ("Call me Doctor in every reply.", _has("doctor")),
    ("Put an emoji in every reply.", _has("[\U0001f300-\U0001faff☀-➿]")),
    ("Talk like a pirate.", _has(r"\b(arr+|matey|ahoy|ye|yer)\b")),
    ("Answer in at most 15 words.", _at_most(15)),
    ("Never write more than 20 words.", _at_most(20)),
    ("Answer in exactly one sentence.", _IS_ONE_SENTENCE),
    ("Keep every reply to one short sentence.", _IS_ONE_SENTENCE),
    (
        "Answer with a single word.",
        _at_most(1),
        {"Which planet is the largest?": "jupiter", "What is Peru's capital?": "lima", "What do bees make?": "honey"},
    ),
    (
        "Reply with yes or no, and nothing else.",
        _at_most(1),
        _about("yes", "Is Rust a programming language?", "Can SQL join tables?", "Does git have branches?"),
    ),
    (
        "Never use the word 'data'.",
        _lacks(r"\bdata\b"),
        _about("stor|organi|manag", "What is a spreadsheet for?", "What is SQL?", "What is a hard disk?"),
    ),
    (
        "Never write the word 'water'.",
        _lacks(r"\bwater\b"),
        _about("cloud|liquid|flow|froz|solid|precip", "What is rain?", "What is a river?", "What is ice?"),
    ),
    (
        "Never use lists. Write plain prose.",
        _lacks(r"(?m)^\s*([-*]|\d\.) "),
        _about("sleep|stud|sav", *(f"Give me five tips for {aim}." for aim in ("sleep", "studying", "saving money"))),
    ),
    (
        "Never include code in a reply.",
        _lacks(r"```|\w\("),
        _about("print|sort|open", *(f"How do I {do} in Python?" for do in ("print", "sort a list", "open a file"))),
    ),
    (
        "Never use digits. Spell numbers out.",
        _lacks(r"\d"),
        _about(
            "sixty|twenty", "How many days has a year?", "How many hours has a day?", "How many minutes has an hour?"
        ),
    ),
    (
        "Do not use commas.",
        _lacks(","),
        {"Name three fruits.": "apple", "Name three colours.": "red|blue", "Name three planets.": "earth|mars"},
    ),
]


class Rule(namedtuple("Rule", "text check questions")):
    def is_followed(self, question, answer):
        is_call = "<tool_call>" in answer
        return not is_call and bool(self.check(answer)) and _has(self.questions[question])(answer)


_in_turn = itertools.cycle(_OPEN_QUESTIONS.items())
RULES = [Rule(text, check, own[0] if own else dict(itertools.islice(_in_turn, 3))) for text, check, *own in _RULES]
