// Shows one game: the board, the hands and the score graph. Names only ever go into textContent.

const PIECES = {
  p: "歩", l: "香", n: "桂", s: "銀", g: "金", b: "角", r: "飛", k: "玉",
  "+p": "と", "+l": "杏", "+n": "圭", "+s": "全", "+b": "馬", "+r": "龍",
};
const GRAPH = { width: 440, height: 110, margin: 6, score: 2000 };

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

let game = null;
let ply = 0;

export function showGame(opened) {
  game = opened;
  const outcome = game.winner ? `${game.winner} wins` : "draw";
  byId("game-title").textContent = `Game ${game.id} at ${game.time}: ${outcome} (${game.reason})`;
  byId("kif").href = `games/${game.id}.kifu`;
  byId("detail").textContent = game.detail;
  byId("game").hidden = false;
  goTo(game.opening_plies);
}

function goTo(wanted) {
  ply = Math.max(0, Math.min(wanted, game.plies.length - 1));
  const now = game.plies[ply];
  const [squares, , hands] = now.sfen.split(" ");
  drawBoard(squares, now.square);
  drawSide("black", `☗ ${game.black}`, hands.match(/\d*[A-Z]/g));
  drawSide("white", `☖ ${game.white}`, hands.match(/\d*[a-z]/g));
  byId("move").textContent = `${ply} / ${game.plies.length - 1} ${now.move}`;
  byId("search").textContent = now.search || (ply ? "Opening" : "Start");
  drawScores();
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
  byId(side).replaceChildren(element("span", {}, name), element("span", { lang: "ja" }, hand));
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

for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => step(button.dataset.key);

byId("scores").onclick = (event) => {
  const box = byId("scores").getBoundingClientRect();
  const across = ((event.clientX - box.left) / box.width) * GRAPH.width;
  goTo(Math.round(((across - GRAPH.margin) / (GRAPH.width - 2 * GRAPH.margin)) * (game.plies.length - 1)));
};
