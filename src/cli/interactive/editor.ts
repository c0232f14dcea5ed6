import stringWidth from 'string-width';
import { charactersOf, printable } from './lines.ts';

/** No character is longer than this, so a step never has to segment the whole text. */
const LONGEST_CHARACTER = 64;

export interface EditorView {
  rows: string[];
  cursor: { x: number; y: number };
}

/** A line editor with the usual Emacs keys, history and several lines. */
export class Editor {
  #before = '';
  #after = '';
  #killed = '';

  readonly #history: string[] = [];
  /** Where the user is in the history, and the draft that they left to go there. */
  #recall: { position: number; draft: string } | undefined;

  get text(): string {
    return this.#before + this.#after;
  }

  get beforeCursor(): string {
    return this.#before;
  }

  get isRecalling(): boolean {
    return this.#recall !== undefined;
  }

  insert(text: string): void {
    this.#before += text;
  }

  replace(text: string): void {
    this.#before = text;
    this.#after = '';
  }

  /** Puts `text` in the place of `word`, which ends at the cursor. */
  complete(word: string, text: string): void {
    this.#before = this.#before.slice(0, -word.length) + text;
  }

  remember(text: string): void {
    if (text.trim() && text !== this.#history.at(-1)) this.#history.push(text);
  }

  /** Empties the editor. The text stays in the history. */
  take(): string {
    const { text } = this;

    this.remember(this.#recall?.draft ?? '');
    this.remember(text);
    this.replace('');
    this.#recall = undefined;
    return text;
  }

  /** Turns a backslash before the cursor into a line break, if there is one. */
  continueLine(): boolean {
    if (!this.#before.endsWith('\\')) return false;

    this.#before = `${this.#before.slice(0, -1)}\n`;
    return true;
  }

  press(key: string): void {
    this.#keys[key]?.();
  }

  readonly #keys = bind([
    [['left', 'ctrl-b'], () => this.#move(-this.#back('character'))],
    [['right', 'ctrl-f'], () => this.#move(this.#ahead('character'))],
    [['alt-left', 'ctrl-left', 'alt-b'], () => this.#move(-this.#back('word'))],
    [['alt-right', 'ctrl-right', 'alt-f'], () => this.#move(this.#ahead('word'))],
    [['home', 'ctrl-a'], () => this.#move(-this.#back('line'))],
    [['end', 'ctrl-e'], () => this.#move(this.#ahead('line'))],
    [['up', 'ctrl-p'], () => this.#up()],
    [['down', 'ctrl-n'], () => this.#down()],

    [['backspace'], () => this.#cut(-this.#back('character'))],
    [['delete', 'ctrl-d'], () => this.#cut(this.#ahead('character'))],
    [['ctrl-w', 'alt-backspace'], () => this.#kill(-this.#back('word'))],
    [['alt-d'], () => this.#kill(this.#ahead('word'))],
    [['ctrl-u'], () => this.#kill(-this.#back('line'))],
    [['ctrl-k'], () => this.#kill(this.#ahead('line'))],
    [['ctrl-y'], () => this.insert(this.#killed)],

    // Node calls a line feed, which Ctrl-J sends, "enter", and the Enter key "return".
    [['enter', 'alt-return'], () => this.insert('\n')],
  ]);

  /** The rows around the cursor. Only they are measured, however much was pasted. */
  view(width: number, height: number): EditorView {
    const reach = width * height;
    const head = rowsOf(this.#before.slice(-reach), width);
    const all = rowsOf(this.#before.slice(-reach) + this.#after.slice(0, reach), width);

    const y = head.length - 1;
    const top = Math.max(0, Math.min(y - Math.floor(height / 2), all.length - height));
    return {
      rows: all.slice(top, top + height),
      cursor: { x: stringWidth(head.at(-1) ?? ''), y: y - top },
    };
  }

  #back(unit: Unit): number {
    const text = this.#before;
    if (unit === 'line') return text.length - text.lastIndexOf('\n') - 1;
    if (unit === 'character') {
      return charactersOf(text.slice(-LONGEST_CHARACTER)).at(-1)?.length ?? 0;
    }

    return /^\s*\S*/.exec([...text].reverse().join(''))?.[0].length ?? 0;
  }

  #ahead(unit: Unit): number {
    const text = this.#after;
    if (unit === 'character') return charactersOf(text.slice(0, LONGEST_CHARACTER))[0]?.length ?? 0;

    return (unit === 'line' ? /^[^\n]*/ : /^\s*\S*/).exec(text)?.[0].length ?? 0;
  }

  #move(distance: number): void {
    const { text } = this;
    const cursor = this.#before.length + distance;

    this.#before = text.slice(0, cursor);
    this.#after = text.slice(cursor);
  }

  #cut(distance: number): string {
    if (distance < 0) this.#move(distance);

    const removed = this.#after.slice(0, Math.abs(distance));
    this.#after = this.#after.slice(removed.length);
    return removed;
  }

  #kill(distance: number): void {
    this.#killed = this.#cut(distance) || this.#killed;
  }

  #up(): void {
    if (this.#before.includes('\n')) this.#changeLine(() => -this.#back('line') - 1);
    else this.#recallBy(-1);
  }

  #down(): void {
    if (this.#after.includes('\n')) this.#changeLine(() => this.#ahead('line') + 1);
    else this.#recallBy(1);
  }

  #changeLine(distance: () => number): void {
    const column = charactersOf(this.#before.slice(this.#before.lastIndexOf('\n') + 1)).length;

    this.#move(distance());
    this.#move(-this.#back('line'));
    const line = this.#after.slice(0, this.#ahead('line'));
    this.#move(charactersOf(line).slice(0, column).join('').length);
  }

  #recallBy(step: number): void {
    const { position, draft } = this.#recall ?? {
      position: this.#history.length,
      draft: this.text,
    };
    const next = position + step;
    if (next < 0 || next > this.#history.length) return;

    this.replace(this.#history[next] ?? draft);
    this.#recall = next < this.#history.length ? { position: next, draft } : undefined;
  }
}

type Unit = 'character' | 'word' | 'line';

function bind(bindings: [keys: string[], action: () => unknown][]): Record<string, () => unknown> {
  return Object.fromEntries(bindings.flatMap(([keys, action]) => keys.map((key) => [key, action])));
}

/** Breaks at any character, so that the rows of a text begin with the rows of its beginning. */
function rowsOf(text: string, width: number): string[] {
  return printable(text)
    .split('\n')
    .flatMap((line) => {
      const rows = [''];
      let used = 0;

      for (const character of charactersOf(line)) {
        used += stringWidth(character);
        rows[rows.length - 1] += character;
        // One column stays free, for a wide character or the cursor.
        if (used < width - 1) continue;

        rows.push('');
        used = 0;
      }
      return rows;
    });
}
