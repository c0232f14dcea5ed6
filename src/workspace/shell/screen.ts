// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what this file is about.

/** A line's end, a return, a backspace, or an escape sequence. */
const CONTROL =
  /(\r?\n|\r|\x08|\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?)/;
const MOVE = /^\x1b\[(\d*)([ABEFGK])$/;

/** Output as it would be left on a terminal: no escapes, and of a redrawn line its last state. */
export function lastState(output: string): string {
  if (!/\r(?!\n)|[\x08\x1b]/.test(output)) return output;

  const lines = [''];
  let row = 0;
  let isAtStart = true;

  for (const [index, piece] of output.split(CONTROL).entries()) {
    const line = lines[row] ?? '';
    const [, count, move] = MOVE.exec(piece) ?? [];

    if (index % 2 === 0) {
      if (piece) lines[row] = isAtStart ? piece : line + piece;
      isAtStart &&= !piece;
    } else if (piece.endsWith('\n')) {
      // A file's CRLF stays, since an agent may be looking for it.
      if (piece === '\r\n' && !line.endsWith('\r')) lines[row] = `${line}\r`;
      lines[++row] ??= '';
      isAtStart = true;
    } else if (piece === '\b') {
      lines[row] = line.slice(0, -1);
    } else if (move === 'K') {
      if (isAtStart || count === '2') lines[row] = '';
    } else if (piece === '\r' || move) {
      const rows = Number(count) || 1;
      if (move === 'A' || move === 'F') row = Math.max(0, row - rows);
      if (move === 'B' || move === 'E') row = Math.min(lines.length - 1, row + rows);
      isAtStart ||= move !== 'G' || rows === 1;
    }
  }

  return lines.join('\n');
}
