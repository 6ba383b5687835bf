// The address names everything that is shown, as in #games/12?pairing=3&before=40&ply=55, or #report.

export const FILTERS = ["pairing", "result", "ending"];

export function address() {
  const [path, query] = location.hash.slice(1).split("?");
  const [tab, game] = path.split("/");
  return { ...Object.fromEntries(new URLSearchParams(query)), tab: tab === "games" ? tab : "report", game };
}

export const queryOf = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => `${value ?? ""}`));

export function hashWith(changes) {
  const { tab, game, ...rest } = { ...address(), ...changes };
  const query = `${queryOf(rest)}`;
  return `#${tab}${game ? `/${game}` : ""}${query && `?${query}`}`;
}

// Corrects the address without a step in the history.
export const amend = (changes) => history.replaceState(null, "", hashWith(changes));
