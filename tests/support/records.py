"""Seeded, mixed Chinese and English records, and short ways to call the record tools."""

import itertools
import json
import random
from datetime import date, timedelta

from pillion.records.meaning.model import FILE_NAME
from tests.support.environment import TOOLS
from tests.support.programs import unavailable

_CHINESE = (
    "电影 小说 展览 专辑 博客 证书 房东 续租 咖啡 跑步 会议 周报 数据库 索引 缓存 部署 测试 重构 性能 日志 "
    "朋友 晚饭 旅行 火车 医院 体检 账单 报销 学习 笔记 算法 设计 接口 网络 服务器 备份 阅读 音乐 摄影 天气"
)
_ENGLISH = (
    "movie novel album review deploy cache index query backup server design meeting invoice coffee travel train "
    "doctor notes network release refactor stream editor plugin schema garden recipe concert museum lecture"
)
# Both are in nine records of ten.
COMMON_ENGLISH, COMMON_CHINESE = "daily", "记录"


def _vocabulary(chance):
    """A few words that people use all the time, and a long tail that they seldom do."""
    characters = sorted(set(_CHINESE) - {" "}) + [chr(0x5000 + step * 13) for step in range(900)]
    chinese = _CHINESE.split() + ["".join(chance.sample(characters, 2)) for _ in range(8000)]
    english = _ENGLISH.split() + ["".join(chance.choices("abcdefghiklmnoprstuvw", k=7)) for _ in range(8000)]
    return [
        (words, list(itertools.accumulate(1 / (rank + 8) for rank in range(len(words)))))
        for words in (chinese, english)
    ]


def sample_records(count, seed=7):
    """Yields (type, row). Ten records in each 100,000 hold `needle` and 蜂鸟."""
    chance = random.Random(seed)
    chinese, english = _vocabulary(chance)

    def words(length):
        han, latin = (chance.choices(w, cum_weights=weights, k=length // 2) for w, weights in (chinese, english))
        return f"{''.join(han)} {' '.join(latin)}"

    for number in range(count):
        day = str(date(2025, 12, 31) - timedelta(chance.randrange(3650)))
        title = words(4) + (f" {COMMON_ENGLISH} {COMMON_CHINESE}" if number % 10 else "")
        title += " needle 蜂鸟" if number % 10_000 == 77 else ""
        body, tags = words(20), words(2).split()
        project = f"project-{chance.randrange(number // 500 + 1)}"
        if number % 500 == 0:
            type_name, row = "project", {"id": f"project-{number // 500}", "name": f"{title} {number}"}
        elif number % 500 == 1:
            type_name, row = "website", {"name": title, "domain": f"site{number}.example", "description": body}
        else:
            experience = {"category": "movie", "action": "watched", "title": title, "occurredOn": day}
            type_name, row = chance.choice(
                [
                    ("experience", {**experience, "note": body, "tags": tags, "rating": number % 11}),
                    ("project_log", {"projectId": project, "date": day, "title": title, "content": body, "tags": tags}),
                    ("task", {"title": title, "dueAt": day, "status": "DONE" if number % 50 else "TODO"}),
                    ("blog_post", {"title": title, "content": body, "tags": tags}),
                    ("idea", {"title": title, "content": body}),
                    ("daily_log", {"date": day, "summary": title, "rawText": body}),
                ]
            )
        yield type_name, {**row, "createdAt": f"{day}T04:00:00Z"}


def write_lines(path, records):
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps({"type": name, "row": row}, ensure_ascii=False) + "\n" for name, row in records)
    return path


class Records:
    """`records.create_task(title=…)` gives the result's data, and `records.fails.create_task(…)` a failed result."""

    def __init__(self, call_tool, expect_error=False):
        self._call_tool, self._expect_error = call_tool, expect_error

    @classmethod
    def of(cls, sidecar):
        return cls(lambda name, arguments: sidecar.call("callTool", name=name, arguments=arguments))

    @property
    def fails(self):
        return Records(self._call_tool, expect_error=True)

    def __getattr__(self, name):
        def call(**arguments):
            result = self._call_tool(name, {key.removesuffix("_"): value for key, value in arguments.items()})
            assert result["isError"] == self._expect_error, result
            return {**result["data"], "text": result["text"]} if self._expect_error else result["data"]

        return call

    def get(self, record):
        return self.get_personal_record(type=record["type"], id=record["row"]["id"])

    def update(self, record, **patch):
        return self.update_personal_record(**addressed(record), patch=patch)

    def delete(self, record, **options):
        return self.delete_personal_record(**addressed(record), **options)

    def found(self, text, **options):
        """The ids of the hits."""
        return [hit["row"]["id"] for hit in self.search_personal_data(text=text, **options)["hits"]]

    def near(self, text, **options):
        """The ids of the hits, and then of the related records."""
        found = self.search_personal_data(text=text, **options)
        return [hit["row"]["id"] for hit in found["hits"] + found["related"]]


def lend_embedding_model(home):
    if not (fetched := TOOLS / "embedding" / "models" / FILE_NAME).exists():
        unavailable("the embedding model is missing: run scripts/install-test-tools")
    (home / "models").mkdir(parents=True, exist_ok=True)
    (home / "models" / FILE_NAME).symlink_to(fetched)


def addressed(record):
    return {"type": record["type"], "id": record["row"]["id"], "expected_revision": record["revision"]}


def ids(*records):
    return [record["row"]["id"] for record in records]
