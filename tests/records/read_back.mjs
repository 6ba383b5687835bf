// Prints, as JSON, what tsshogi reads from each file that is named. A .usi file holds a game on each line.
import { readFileSync } from "node:fs";
import { Move, Record, getBlackPlayerName, getWhitePlayerName, importCSA, importKIF } from "tsshogi";

function describe(record) {
  if (record instanceof Error) throw record;
  const nodes = record.moves.slice(1);
  const moves = nodes.filter((node) => node.move instanceof Move);
  return {
    names: [getBlackPlayerName(record.metadata), getWhitePlayerName(record.metadata)],
    sfen: record.initialPosition.sfen,
    moves: moves.map((node) => node.move.usi),
    ms: moves.map((node) => node.elapsedMs),
    comments: nodes.map((node) => node.comment),
    endings: nodes.slice(moves.length).map((node) => node.move.type),
  };
}

function read(path) {
  const text = new TextDecoder(path.endsWith(".kif") ? "shift_jis" : "utf-8").decode(readFileSync(path));
  if (path.endsWith(".usi")) return text.trim().split("\n").map((line) => Record.newByUSI(line));
  return [path.endsWith(".csa") ? importCSA(text) : importKIF(text)];
}

console.log(JSON.stringify(process.argv.slice(2).flatMap(read).map(describe)));
