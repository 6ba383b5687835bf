// Shows what the address names, and keeps it up to date.

import { address, amend, FILTERS, hashWith, queryOf } from "./address.js";
import { hideGame, showGame } from "./board.js";
import { byId, element, update } from "./dom.js";

const REFRESH_MS = 3000;
const STATE_TIMEOUT_MS = 10000;
const filters = byId("filters");
let run = null;
let list = null;
let game = null;
let report = null;
let latest = 0;
let busy = 0;

async function get(path, values = {}, signal = null) {
  const [response, text] = await fetch(`${path}?${queryOf(values)}`, { signal })
    .then(async (response) => [response, await response.text()])
    .catch(() => Promise.reject(new Error(byId("trouble").dataset.silent)));
  if (!response.ok) throw new Error(text);
  return text;
}

const getJson = async (...request) => JSON.parse(await get(...request));
const setText = (id, text) => byId(id).textContent !== text && (byId(id).textContent = text);

async function loadState() {
  const state = await getJson("state", {}, AbortSignal.timeout(STATE_TIMEOUT_MS));
  // The numbers of games and pairings mean nothing in another run.
  if (run && run !== state.run) {
    history.replaceState(null, "", `#${address().tab}`);
    getSelection().removeAllRanges();
    byId("games-tab").hash = "games";
    latest += 1;
    list = game = report = null;
    for (const id of ["rows", "report"]) byId(id).replaceChildren();
    hideGame();
    queueMicrotask(load);
  }
  run = state.run;
  byId("state").className = `state ${state.state}`;
  setText("state", state.name);
  setText("stored", state.games);
}

async function loadReport(isLatest) {
  const html = await get("report", { run });
  if (!isLatest() || html === report) return;
  const fresh = document.createElement("template");
  fresh.innerHTML = html;
  const whole = update(byId("report"), fresh.content.children);
  report = whole ? html : null;
  byId("held").hidden = whole;
}

async function loadList(isLatest) {
  const { pairing, result, ending, before } = address();
  const [pairings, found] = await Promise.all([
    getJson("pairings", { run }),
    getJson("games", { run, pairing, result, ending, before }),
  ]);
  if (!isLatest() || before !== address().before) return;
  list = found;
  const select = filters.elements.pairing;
  const options = pairings.map(([id, name]) => element("option", { value: id, "data-key": id }, name));
  update(select, [select.options[0].cloneNode(true), ...options]);
  for (const name of FILTERS) {
    const wanted = address()[name] ?? "";
    if (filters.elements[name].value !== wanted) filters.elements[name].value = wanted;
  }
  if (!address().game && list.games.length) amend({ game: list.games[0].id });
  byId("held").hidden = update(byId("rows"), list.games.map(listRow));
  setText("count", list.count);
  // A disabled button would lose the keyboard focus.
  byId("newer").ariaDisabled = !list.newer;
  byId("older").ariaDisabled = !list.older;
}

// Names the page of games that is on the screen, so that new games do not push its rows along.
const pinned = () => address().before ?? (list?.games.length ? list.games[0].id + 1 : null);

function listRow({ id, black, white, winner, ending, fault, time, mark, plies }) {
  const words = (text, kind = "") => element("td", { class: `words ${kind}` }, text);
  const href = hashWith({ game: id, ply: null, before: pinned() });
  return element(
    "tr",
    { "data-key": id, "aria-current": `${id}` === address().game },
    element("td", {}, element("a", { href }, id)),
    words(black, "name"),
    words(white, "name"),
    words(winner),
    words(ending, fault ? "fault" : ""),
    element("td", { class: "words time" }, time, mark && element("span", { class: "mark" }, mark)),
    element("td", { class: "plies" }, plies),
  );
}

async function loadGame(isLatest) {
  const id = address().game;
  if (!id) return hideGame();
  if (id !== `${game?.id}`) {
    const found = await getJson(`games/${encodeURIComponent(id)}`, { run }).catch((error) => {
      if (isLatest()) hideGame();
      throw error;
    });
    if (!isLatest()) return;
    game = { ...found, kif: `games/${found.id}.kifu?${queryOf({ run })}` };
  }
  showGame(game);
}

function showTrouble(text) {
  setText("trouble", text);
  document.body.classList.toggle("stale", Boolean(text));
}

async function load() {
  const mine = ++latest;
  const isLatest = () => mine === latest;
  const { tab } = address();
  for (const name of ["report", "games"]) {
    byId(name).hidden = name !== tab;
    byId(`${name}-tab`).ariaCurrent = name === tab;
  }
  busy += 1;
  try {
    await loadState();
    for (const part of tab === "report" ? [loadReport] : [loadList, loadGame]) if (isLatest()) await part(isLatest);
    if (isLatest()) showTrouble("");
  } catch (error) {
    if (isLatest()) showTrouble(error.message);
  } finally {
    busy -= 1;
  }
}

const go = (changes) => (location.hash = hashWith(changes));

filters.onchange = () => go({ ...Object.fromEntries(new FormData(filters)), before: null });
byId("older").onclick = () => list?.older && go({ before: list.games.at(-1).id });
byId("newer").onclick = () => list?.newer && go({ before: list.newer_before });
byId("rows").addEventListener("focusin", () => amend({ before: pinned() }));
byId("rows").onclick = async (event) => {
  const link = event.target.closest("tr")?.querySelector("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  await load();
  byId("game").scrollTop = 0;
  const { top } = byId("game").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 3) byId("game").scrollIntoView();
};
byId("report-tab").onclick = () => {
  if (address().tab === "games") byId("games-tab").hash = location.hash;
};
byId("games-tab").onclick = () => address().tab !== "games";
addEventListener("hashchange", load);
document.addEventListener("visibilitychange", () => document.hidden || load());

// A long report must not keep the bar from saying that the run or the server has stopped.
setInterval(() => document.hidden || (busy ? loadState().catch((error) => showTrouble(error.message)) : load()), REFRESH_MS);
load();
