import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.records import ids

RENT = "周五和房东谈了续租用redis记账"


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        *((RENT, query) for query in ("房东", "租", "谈了续租", "redis", "房东续租", "用redis记", "东谈")),
        ("检查博客的 HTTPS 证书", "博客证书"),
        ("定位了 streaming 输出的中文错位问题", "streaming 中文错位"),
        ("中华人民共和国", "人民"),
        ("我家的小猫", "猫"),
        ("ＲＥＤＩＳ　７", "redis 7"),
        ("Café Müller", "cafe muller"),
        ("cafe", "CAFÉ"),
        ("Łódź Straße", "lodz strasse"),
        ("Прочитал Толстого", "толстого"),
        ("東京でラーメンを食べた", "ラーメン"),
        ("서울에서 만났다", "서울"),
        ("two certificates", "certificate"),
        ("one story", "stories"),
        ("learning C++17", "c++"),
        *(("买了iPhone15Pro", query) for query in ("iphone", "iphone15", "iPhone 15 Pro", "iphone15pro")),
        ("an iPhone 15", "iphone15"),
        ("tried GPT4o", "gpt-4o"),
        ("ran an a-b test", "a-b"),
        ("blog.example.com", "example.com"),
        ("snake_case_name", "case"),
        ("it’s here", "it's"),
    ],
)
def test_finds(records, stored, query):
    records.create_idea(title="Something else 别的")
    assert records.found(query) == []
    wanted = records.create_idea(title="x", content=stored)
    assert records.found(query) == ids(wanted)


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("plain c", "c++"),
        ("c#", "c++"),
        ("b then a", "a-b"),
        ("大小。猫粮", "小猫"),
        ("category", "cat"),
        ("iPhone15Pro", "iphone1"),
        ("iPhone14 at 15", "iphone15"),
        ("参观展览", "电影"),
    ],
)
def test_does_not_find(records, stored, query):
    records.create_idea(title=stored)
    assert records.found(query) == []


def test_any_run_of_han_characters_finds_its_record(records):
    sentence = "南京市长江大桥下雨天留客𠮷野家"
    wanted = ids(records.create_idea(title=sentence))
    for start in range(len(sentence)):
        for end in range(start + 1, len(sentence) + 1):
            assert records.found(sentence[start:end]) == wanted, sentence[start:end]


def test_fts5_syntax_is_text(records):
    wanted = records.create_idea(title='title: "war" AND NOT peace* (NEAR ^it)')
    records.create_idea(title="war")
    for query in ("war AND", "war NOT peace", 'title:"war', "NEAR(war peace)", "peace*", "^it", "{title}: -war"):
        assert records.found(query) == ids(wanted), query
    assert records.search_personal_data(text='"*()') == {"terms": [], "hits": [], "related": [], "total": 0}


def test_no_text_breaks_a_search_and_a_title_finds_itself(records):
    @settings(max_examples=150)
    @given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0") | st.sampled_from('"-+#猫a. *')))
    def check(text):
        record = records.create_idea(title=f"{text} ok")
        assert ids(record)[0] in records.found(f"{text} ok", limit=200)

    check()


def test_whole_words_rank_before_parts_and_scores_fall(records):
    part = records.create_idea(title="小猫")
    word = records.create_idea(title="随笔", content="今天 看到 一只 猫 在 晒太阳")
    hits = records.search_personal_data(text="猫")["hits"]
    assert [hit["row"] for hit in hits] == [word["row"], part["row"]]
    assert hits[0]["score"] > hits[1]["score"] > 0


def test_one_order_across_types_by_configurable_weights(records, home, write):
    in_body = records.create_idea(title="one", content="kestrel")
    in_tags = records.create_blog_post(title="two", tags=["kestrel"])
    in_title = records.create_task(title="kestrel three")
    assert records.found("kestrel") == ids(in_title, in_tags, in_body)
    assert records.found("kestrel", limit=2) == ids(in_title, in_tags)
    write(home / "config.toml", "[records]\nsearch_body_weight = 9\nsearch_title_weight = 0.5")
    assert records.found("kestrel") == ids(in_body, in_tags, in_title)
    for bad in ("0", "-1", "inf", "nan", '"5"'):
        write(home / "config.toml", f"[records]\nsearch_tag_weight = {bad}")
        assert "records.search_tag_weight" in records.fails.search_personal_data(text="kestrel")["text"]


def test_ties_go_by_day_descending_then_type_then_id(records, load):
    rows = [("task", "t2", 2), ("idea", "z", 2), ("task", "t1", 2), ("idea", "old", 1), ("task", "new", 3)]
    load(*((name, {"id": key, "title": "same", "createdAt": f"2020-01-0{day}"}) for name, key, day in rows))
    assert records.found("same") == ["new", "z", "t1", "t2", "old"]
    assert records.found("same", limit=3) == ["new", "z", "t1"]


def test_match_types_and_windows(records, load):
    load(
        ("project", {"id": "p", "name": "red fox", "createdAt": "2020-01-10"}),
        ("website", {"id": "w", "name": "red", "domain": "fox.example", "createdAt": "2020-02-10"}),
        ("daily_log", {"id": "d", "summary": "red", "date": "2020-03-10"}),
        ("idea", {"id": "i", "title": "fox"}),
    )
    assert records.search_personal_data(text="Red FOX red")["terms"] == ["red", "fox"]
    assert set(records.found("red fox")) == {"p", "w"}
    assert set(records.found("red fox", match="any")) == {"p", "w", "d", "i"}
    assert set(records.found("red", types=["website", "daily_log"])) == {"w", "d"}
    assert set(records.found("red", from_="2020-02-10", to="2020-03-10")) == {"w", "d"}
    assert records.found("fox", period="today") == ["i"]
    assert records.found("fox", period="today", to="2020-01-31") == ["p"]
    assert "later than" in records.fails.search_personal_data(text="x", from_="2021-01-01", to="2020-01-01")["text"]


def test_limits(records, load):
    load(*(("idea", {"title": "many"}) for _ in range(210)))
    assert [len(records.found("many", **limit)) for limit in ({}, {"limit": 5000})] == [20, 200]
    for arguments in ({"text": "x", "limit": 0}, {"text": " "}, {"text": "x" * 2001}):
        assert records.fails.search_personal_data(**arguments)["kind"] == "invalid"
