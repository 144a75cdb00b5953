// Streamlit adds a history entry for every change of the query string, and has no call that replaces one.
// With this, a query that ends with `replace-entry=PAGE` replaces the entry of that page instead.
// framework/history.py defines `pageNames`, with the landing page first.
if (!Object.hasOwn(history, "pushState")) {
  const findPageName = (url) => pageNames.find((name) => url.pathname.endsWith(`/${name}`)) ?? pageNames[0];
  // Streamlit changes the path only when it draws a page, which may be after that page's query has arrived.
  let deferred = null;
  addEventListener("popstate", () => (deferred = null));
  history.pushState = (state, title, address) => {
    const [, unmarked, markedPage] = String(address).match(/^(.*?)(?:[?&]replace-entry=(\w+))?$/);
    const url = new URL(unmarked, location.href);
    const pageName = findPageName(url);
    if (pageName !== findPageName(location)) {
      if (deferred?.pageName === pageName) url.search = deferred.search;
      deferred = null;
      History.prototype.pushState.call(history, state, title, url);
    } else if (markedPage === pageName) {
      deferred = null;
      history.replaceState(state, title, url);
    } else if (markedPage) {
      deferred = { pageName: markedPage, search: url.search };
    } else if (url.search === deferred?.search) {
      // This is the deferred query again, which the server repeats without the marker.
    } else {
      History.prototype.pushState.call(history, state, title, url);
    }
  };
}
