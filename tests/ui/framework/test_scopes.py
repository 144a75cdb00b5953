"""The scopes of settings, and the shortening of long queries."""

from urllib.parse import urlencode

import pytest

from explorer.ui.framework.navigation import PAGES
from explorer.ui.framework.query_length import MAX_QUERY_LENGTH, is_placeholder, shorten_query
from explorer.ui.framework.scopes import SettingStore

PAGES_BY_NAME = {page.name: page for page in PAGES}
FIT, DESCENT, WALK = (PAGES_BY_NAME[name] for name in ("fit", "descent", "walk"))
TABLE_KEYS = ["header", "separator", "decimal", "totals", "columns", "group", "weights", "log", "support"]


@pytest.mark.parametrize("owner_key", ["data", "file", "sheet"])
def test_setting_store_other_owner_hides_table_settings_until_it_returns(owner_key):
    owners = {"data": ["upload"], "file": ["first"], "sheet": ["One"]}
    query = owners | {key: ["value"] for key in (*TABLE_KEYS, "min.x", "max.x")}
    store = SettingStore()
    store.load_query(FIT, query)
    entry = store.get_scope(FIT, owner_key), owner_key
    store.texts[entry] = ["other"]
    assert set(store.get_active_settings(FIT)) <= set(owners)
    store.texts[entry] = owners[owner_key]
    assert store.get_active_settings(FIT) == query


def test_setting_store_dataset_is_shared_and_page_settings_are_not():
    dataset = {"data": ["upload"], "file": ["first"], "decimal": ["comma"], "columns": ["x"]}
    store = SettingStore()
    store.load_query(FIT, dataset | {"degree": ["6"], "seed": ["1"]})
    assert store.get_active_settings(WALK) == {}
    store.load_query(WALK, {"body": ["hull"], "file": ["second"], "decimal": ["point"]})
    assert store.get_active_settings(DESCENT) == dataset


def test_shorten_query_short_query_is_unchanged():
    query = {"text": ["x" * (MAX_QUERY_LENGTH - len("text="))]}
    assert shorten_query(query) == (query, [])


@pytest.mark.parametrize(
    ("key", "texts"), [("text", ["≤" * 700]), ("columns", ["x" * 2_500] * 3), ("min." + "長" * 700, ["0"])]
)
def test_shorten_query_long_parameter_replaces_only_that_one(key, texts):
    shortened, replaced_keys = shorten_query({"seed": ["3"], key: texts})
    assert replaced_keys == [key] and len(urlencode(shortened, doseq=True)) <= MAX_QUERY_LENGTH
    assert shortened.pop("seed") == ["3"] and is_placeholder(*shortened.values())
