// All that a page shows is named by its address, so that any view can be bookmarked.

/** Empty parameters are left out. */
export function address(path, parameters = {}) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, v]) => v)));
  return query ? `${path}?${query}` : path;
}

export const noteAddress = (id, parameters) =>
  address(`/note/${id.split("/").map(encodeURIComponent).join("/")}`, parameters);

/** `page` is the first part of the path. A note's id is among the parameters, as `note`. */
export function routeOf(url = location) {
  const [, page, ...rest] = url.pathname.split("/");
  const parameters = Object.fromEntries(new URLSearchParams(url.search));
  if (page === "note") parameters.note = decoded(rest.join("/"));
  return { page: page || "home", parameters, anchor: decoded(url.hash.slice(1)) };
}

/** Puts in the address what the page already shows, for Back and a reload to show it again. */
export function amend(changes) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(changes)) {
    if (value || value === 0) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(history.state, "", url);
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a `%` that somebody typed
  }
}
