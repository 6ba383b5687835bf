// Shows one game: the board, the hands and the score graph.

import { address, amend } from "./address.js";
import { byId, element } from "./dom.js";

const PIECES = {
  p: "歩", l: "香", n: "桂", s: "銀", g: "金", b: "角", r: "飛", k: "玉",
  "+p": "と", "+l": "杏", "+n": "圭", "+s": "全", "+b": "馬", "+r": "龍",
};
const NAMING_MS = 100;
const GRAPH = { width: 440, height: 110, margin: 6, score: 2000 };

let game = null;
let ply = 0;
let naming = null;
let namedAt = 0;

// Shows the game at the move that the address names.
export function showGame(opened) {
  const wanted = Number.parseInt(address().ply);
  const at = Number.isNaN(wanted) ? opened.opening_plies : wanted;
  if (opened === game && (at === ply || naming)) return;
  game = opened;
  byId("game-title").textContent = game.title;
  for (const part of ["about", "cause", "protocol"]) byId(part).textContent = game[part];
  byId("detail").hidden = !game.cause;
  Object.assign(byId("kif"), { href: game.kif, download: `${game.id}.kifu` });
  byId("game").hidden = false;
  goTo(at);
}

export function hideGame() {
  game = null;
  byId("game").hidden = true;
}

function goTo(wanted) {
  ply = Math.max(0, Math.min(wanted, game.plies.length - 1));
  namePly();
  const now = game.plies[ply];
  const [squares, , hands] = now.sfen.split(" ");
  drawBoard(squares, now.square);
  drawSide("black", `☗ ${game.black}`, hands.match(/\d*[A-Z]/g));
  drawSide("white", `☖ ${game.white}`, hands.match(/\d*[a-z]/g));
  byId("move").textContent = `${ply} / ${game.plies.length - 1} ${now.move}`;
  byId("search").textContent = now.search;
  drawScores();
}

// Browsers ignore a page that changes its address as fast as a held key repeats.
function namePly() {
  clearTimeout(naming);
  naming = Date.now() - namedAt < NAMING_MS ? setTimeout(namePly, NAMING_MS) : null;
  if (naming || address().game !== `${game?.id}`) return;
  namedAt = Date.now();
  amend({ ply: ply === game.opening_plies ? null : ply });
}

function drawBoard(squares, moved) {
  const pieces = squares.replace(/\d/g, (gap) => ".".repeat(gap)).match(/\+?[a-z.]/gi);
  const cells = pieces.map((piece, index) => {
    const cell = element("div", {}, PIECES[piece.toLowerCase()] ?? "");
    cell.dataset.square = `${9 - (index % 9)}${"abcdefghi"[Math.floor(index / 9)]}`;
    cell.classList.toggle("white", /[a-z]/.test(piece));
    cell.classList.toggle("promoted", piece.startsWith("+"));
    cell.classList.toggle("moved", cell.dataset.square === moved);
    return cell;
  });
  byId("board").replaceChildren(...cells);
}

function drawSide(side, name, held) {
  const hand = (held ?? []).map((pieces) => PIECES[pieces.at(-1).toLowerCase()] + pieces.slice(0, -1)).join(" ");
  byId(side).replaceChildren(element("span", {}, name), element("span", { lang: "ja" }, `持駒 ${hand || "なし"}`));
}

function shape(tag, attributes, text = "") {
  const made = document.createElementNS(byId("scores").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function drawScores() {
  const { width, height, margin, score } = GRAPH;
  const x = (at) => margin + (at * (width - 2 * margin)) / Math.max(1, game.plies.length - 1);
  const y = (value) => height / 2 - Math.max(-1, Math.min(1, value / score)) * (height / 2 - margin);
  const curves = ["black", "white"].map((side) => {
    const points = game.plies.flatMap((its, at) => (its.mover === side && its.score !== null ? [x(at), y(its.score)] : []));
    return shape("polyline", { class: `${side}-score`, points: points.join(" ") });
  });
  byId("scores").replaceChildren(
    shape("path", { d: `M0 ${y(0)}H${width}` }),
    shape("text", { x: 3, y: 11 }, `+${score}`),
    shape("text", { x: 3, y: height - 4 }, `−${score}`),
    ...curves,
    shape("path", { class: "cursor", d: `M${x(ply)} 0V${height}` }),
  );
}

function step(key) {
  const wanted = { ArrowLeft: ply - 1, ArrowRight: ply + 1, Home: 0, End: Infinity }[key];
  if (wanted !== undefined) goTo(wanted);
  return wanted !== undefined;
}

addEventListener("keydown", (event) => {
  const elsewhere = event.altKey || event.ctrlKey || event.metaKey || event.target instanceof HTMLSelectElement;
  if (game && !byId("games").hidden && !elsewhere && step(event.key)) event.preventDefault();
});

for (const button of document.querySelectorAll("[data-step]")) button.onclick = () => step(button.dataset.step);

byId("scores").onclick = (event) => {
  const box = byId("scores").getBoundingClientRect();
  const across = ((event.clientX - box.left) / box.width) * GRAPH.width;
  goTo(Math.round(((across - GRAPH.margin) / (GRAPH.width - 2 * GRAPH.margin)) * (game.plies.length - 1)));
};
