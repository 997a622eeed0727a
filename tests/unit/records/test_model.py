"""Random creates, updates, deletes and undos, with the store and its index held to two Python collections."""

from hypothesis import given, settings
from hypothesis import strategies as st

from pillion.records import upkeep

WORDS = ("alpha", "beta", "博客", "证书", "小猫", "café")
# What a search is for, and the word that it must find.
QUERIES = {**{word: word for word in WORDS}, "猫": "小猫", "alphas": "alpha"}
TOOLS = {"idea": "create_idea", "task": "create_task", "blog_post": "create_blog_post"}

titles = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
actions = st.sampled_from(["create", "create", "update", "update", "stale", "delete", "erase", "undo", "undo one"])
steps = st.lists(st.tuples(actions, st.integers(0, 50), titles), min_size=10, max_size=40)


class Model:
    def __init__(self, records):
        self.records = records
        self.live = {}
        # What each update or delete replaced, and each addition.
        self.past = []
        self.ever = []

    def step(self, action, number, title):
        if action == "create" or not self.ever:
            record = getattr(self.records, list(TOOLS.values())[number % 3])(title=title)
            self.ever.append(record)
            self.past.append({**record, "added": True})
            self.live[record["row"]["id"]] = record
            return
        chosen = self.ever[number % len(self.ever)]
        key = chosen["row"]["id"]
        if action.startswith("undo"):
            self.undo({"type": chosen["type"], "id": key} if action == "undo one" else {})
        elif key not in self.live:
            assert self.records.fails.update(chosen, title=title)["kind"] == "notFound"
        else:
            self.change(action, key, title)

    def change(self, action, key, title):
        record = self.live[key]
        if action == "stale":
            assert self.records.fails.update({**record, "revision": "0"}, title=title)["kind"] == "conflict"
        elif action == "update":
            self.live[key] = self.records.update(record, title=title)
            assert self.live[key]["row"]["title"] == title
            self.past += [record] if title != record["row"]["title"] else []
        else:
            self.records.delete(self.live.pop(key), permanent=action == "erase")
            self.past = [old for old in [*self.past, record] if action == "delete" or old["row"]["id"] != key]

    def undo(self, target):
        places = [place for place, old in enumerate(self.past) if target.get("id") in (None, old["row"]["id"])]
        if not places or "added" in self.past[places[-1]]:
            has_edits = any("added" not in self.past[place] for place in places)
            assert self.records.fails.undo_personal_change(**target)["kind"] == (
                "conflict" if has_edits else "notFound"
            )
            return
        old = self.past.pop(places[-1])
        assert self.records.undo_personal_change(**target)["revision"] == old["revision"]
        self.live[old["row"]["id"]] = old

    def check(self):
        rows = {key: record["row"] for key, record in self.live.items()}
        assert {row["id"]: row for row in self.records.list_personal_records(limit=200)["records"]} == rows
        for query, word in QUERIES.items():
            expected = [key for key, row in rows.items() if word in row["title"].split()]
            assert sorted(self.records.found(query, limit=200)) == sorted(expected)


def test_the_store_and_its_index_follow_the_model(records, store):
    store.run("PRAGMA synchronous = OFF")

    @settings(max_examples=40)
    @given(steps)
    def check(chosen):
        model = Model(records)
        try:
            for step in chosen:
                model.step(*step)
                model.check()
            for table in ("words", "pieces"):
                store.run(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")
                assert store.value(f"SELECT count(*) FROM {table}") == len(model.live)
        finally:
            for record in model.live.values():
                records.delete(records.get(record))
            upkeep.purge(store, None, lambda share: None)

    check()
