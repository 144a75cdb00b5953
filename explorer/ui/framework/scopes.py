"""Assigns each setting to a scope, which decides who shares it, and stores a session's settings.

A scope is a root, followed by the values of its *owner* settings. `decimal` on the Fit page is stored under
("dataset", data, file, sheet), for example. So it is shared with Descent, and unreachable from another file.
"""

from dataclasses import dataclass, field

from explorer.ui.framework.navigation import PageSpec

type QueryValues = list[str]
"""The values of one query parameter: one, or several for a multiselect."""
type Query = dict[str, QueryValues]
type Scope = tuple[str, ...]

GLOBAL_KEYS = frozenset({"lesson"})
"""The settings that every page has."""
FILE_KEY = "file"
"""The setting that holds the digest of an upload's content."""
OWNER_KEYS = frozenset({"data", "body", FILE_KEY, "sheet"})
"""The settings whose values select the scope of others."""

_PROBLEM_KEYS = frozenset({"s", "n", "body", "size", "density", "radius", "seed"})
_PROBLEM_PREFIXES = ("body_", "density_")
_READER_KEYS = frozenset({"header", "separator", "decimal", "totals"})
_COLUMN_KEYS = frozenset({"columns", "group", "weights", "log", "support", "shown", "slice"})
_COLUMN_PREFIXES = ("min.", "max.", "at.")
_PAGE_OVERRIDES = frozenset({("descent", "log")})
"""Link parameters that mean something else on one page: on Descent, `log` is a switch and not a column."""


def find_scope(page: PageSpec, key: str, query: Query) -> Scope:
    """Return the scope of the setting `key` on `page`, taking its owners' values from `query`."""
    if key in GLOBAL_KEYS:
        return ("global",)
    if (page.name, key) in _PAGE_OVERRIDES:
        return "page", page.name
    if page.has_dataset:
        root, source_key = "dataset", "data"
        is_shared = key == source_key
        is_table_key = key in _READER_KEYS or key in _COLUMN_KEYS or key.startswith(_COLUMN_PREFIXES)
    elif page.max_dimension:
        root, source_key = "problem", "body"
        is_shared = key in _PROBLEM_KEYS or key.startswith(_PROBLEM_PREFIXES)
        is_table_key = key in _READER_KEYS
    else:
        return "page", page.name
    source, file_id, sheet = (query.get(owner, [""])[-1] for owner in (source_key, FILE_KEY, "sheet"))
    if is_table_key:
        return root, source, file_id, sheet
    if key == "sheet":
        return root, source, file_id
    if key == FILE_KEY:
        return root, source
    return (root,) if is_shared else ("page", page.name)


def get_owner_values(scope: Scope) -> tuple[str, ...]:
    """Return the source, file and sheet that `scope` belongs to, as far as it has them."""
    return () if scope[0] == "page" else scope[1:]


@dataclass
class SettingStore:
    """The text of every setting that a session has made, by scope and key."""

    texts: dict[tuple[Scope, str], QueryValues] = field(default_factory=dict)

    def get_scope(self, page: PageSpec, key: str) -> Scope:
        """Return the scope of `key` on `page`, for the selected source, file and sheet."""
        return find_scope(page, key, self._get_owners(page))

    def get_active_settings(self, page: PageSpec) -> Query:
        """Return the settings that apply on `page`, with or without a visible control."""
        owners = self._get_owners(page)
        return {
            key: texts for (scope, key), texts in self.texts.items() if scope == find_scope(page, key, owners)
        }

    def load_query(self, page: PageSpec, query: Query) -> None:
        """Make `query` the active settings of `page`. Those of other pages and files are kept."""
        self.texts = {
            (scope, key): texts
            for (scope, key), texts in self.texts.items()
            if scope != find_scope(page, key, query)
        } | {(find_scope(page, key, query), key): texts for key, texts in query.items()}

    def move_settings(self, old_scope: Scope, new_scope: Scope) -> None:
        """Move the settings of `old_scope`, and of the scopes within it, to `new_scope`."""
        depth = len(old_scope)
        for scope, key in list(self.texts):
            if scope[:depth] == old_scope:
                self.texts[new_scope + scope[depth:], key] = self.texts.pop((scope, key))

    def _get_owners(self, page: PageSpec) -> Query:
        owners: Query = {}
        for key in ("data" if page.has_dataset else "body", FILE_KEY, "sheet"):
            if texts := self.texts.get((find_scope(page, key, owners), key)):
                owners[key] = texts
        return owners
