// Keeps the report and the game list up to date. The address says what is shown: #report, #games or #games/12.

import { byId, element, showGame } from "./board.js";

const REFRESH_MS = 3000;
const filters = byId("filters");
const shown = new Map();
let pages = []; // For each step back from the newest page, the game that it lies before.
let games = [];
let openGame = null;

async function get(path) {
  const response = await fetch(path).catch(() => {
    throw new Error("arena view does not answer, so this page is not up to date.");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}

function changed(part, text) {
  const differs = shown.get(part) !== text;
  shown.set(part, text);
  return differs;
}

async function attempt(action) {
  try {
    await action();
    byId("trouble").textContent = "";
  } catch (error) {
    byId("trouble").textContent = error.message;
  }
}

async function loadReport() {
  const html = await get("report");
  if (!changed("report", html)) return;
  const boxes = () => [...byId("report").querySelectorAll(".scrolls")];
  const offsets = boxes().map((box) => [box.scrollLeft, box.scrollTop]);
  const fresh = element("div", { innerHTML: html });
  await Promise.all([...fresh.querySelectorAll("img")].map((image) => image.decode()));
  byId("report").replaceChildren(fresh);
  boxes().forEach((box, index) => box.scrollTo(...(offsets[index] ?? [0, 0])));
}

async function loadPairings() {
  const select = filters.elements.pairing;
  const text = await get("pairings");
  if (!changed("pairings", text)) return;
  const chosen = select.value;
  select.length = 1;
  for (const [id, name] of JSON.parse(text)) select.add(new Option(name, id));
  select.value = chosen;
}

const listPath = () => `games?${new URLSearchParams([...new FormData(filters), ["before", pages.at(-1) ?? ""]])}`;

async function loadList() {
  const path = listPath();
  const text = await get(path);
  if (path !== listPath() || !changed("list", path + text)) return;
  const found = JSON.parse(text);
  games = found.games;
  byId("rows").replaceChildren(...games.map(listRow));
  byId("count").textContent = `${found.total.toLocaleString("en")} ${found.total === 1 ? "game" : "games"}`;
  byId("newer").disabled = !pages.length;
  byId("older").disabled = !found.more;
  markOpenRow();
}

function listRow(game) {
  const link = element("a", { href: `#games/${game.id}` }, game.id);
  const texts = [game.black, game.white, game.winner ?? "draw", game.reason];
  const words = texts.map((text) => element("td", { className: "words", title: text }, text));
  const onclick = () => (location.hash = link.hash);
  return element("tr", { onclick }, element("td", {}, link), ...words, element("td", {}, game.plies));
}

function markOpenRow() {
  games.forEach((game, index) => byId("rows").children[index].classList.toggle("open", game.id === openGame));
}

const wantedGame = () => Number(location.hash.split("/")[1]) || openGame || games[0]?.id;

async function loadGame() {
  const id = wantedGame();
  if (!id || id === openGame) return;
  const game = JSON.parse(await get(`games/${id}`));
  if (id !== wantedGame()) return;
  openGame = id;
  showGame(game);
  markOpenRow();
}

async function load() {
  const tab = location.hash.startsWith("#games") ? "games" : "report";
  for (const name of ["report", "games"]) {
    byId(name).hidden = name !== tab;
    byId(`${name}-tab`).ariaCurrent = name === tab;
  }
  if (tab === "report") return loadReport();
  await Promise.all([loadPairings(), loadList()]);
  await loadGame();
}

function turnTo(wanted) {
  pages = wanted;
  attempt(loadList);
}

filters.onchange = () => turnTo([]);
byId("older").onclick = () => turnTo([...pages, games.at(-1).id]);
byId("newer").onclick = () => turnTo(pages.slice(0, -1));
addEventListener("hashchange", () => attempt(load));

for (;;) {
  // Replacing the report would drop a selection that is about to be copied.
  if (!shown.size || (!document.hidden && getSelection().isCollapsed)) await attempt(load);
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
