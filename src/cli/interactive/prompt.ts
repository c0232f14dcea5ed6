import { revealed } from '../../index.ts';
import { paint } from '../output/text.ts';
import { shorten, wrap } from './lines.ts';

export interface Choice {
  label: string;
  choose(): void;
}

export interface Prompt {
  id: string;
  title: string;
  /** All that a yes would agree to. */
  body: string;
  choices: Choice[];
  /** Another way to answer. */
  hint?: string;
}

/**
 * A prompt on the screen. No letter answers it and nothing is chosen at first, so typing cannot.
 * The down arrow leads through the whole text, and only then to the choices.
 */
export class Card {
  #top = 0;
  #page = 1;
  /** The page turn that the next drawing makes. Keys that come faster skip no page. */
  #turn: -1 | 0 | 1 = 0;
  /** Unknown until the card has been drawn. */
  #rowsBelow = Number.POSITIVE_INFINITY;
  #selected: number | undefined;
  #wrapped = { body: '', width: 0, rows: [''] };

  prompt: Prompt;

  constructor(prompt: Prompt) {
    this.prompt = prompt;
  }

  get choice(): Choice | undefined {
    return this.#selected === undefined ? undefined : this.prompt.choices[this.#selected];
  }

  deselect(): void {
    this.#selected = undefined;
  }

  /** Turns a page, or at the end of the text, moves on to the next choice. */
  down(): void {
    if (this.#rowsBelow > 0) this.scroll(1);
    else this.#selected = Math.min((this.#selected ?? -1) + 1, this.prompt.choices.length - 1);
  }

  up(): void {
    this.#selected = this.#selected ? this.#selected - 1 : undefined;
  }

  scroll(turn: -1 | 1): void {
    this.#turn = turn;
    this.deselect();
  }

  /** The card in at most `height` rows, or as few as can hold its choices. */
  rows(width: number, height: number, queued: number): string[] {
    const { title, choices } = this.prompt;
    const body = this.#body(width - 2);
    const options = choices.flatMap(({ label }, position) => {
      const isSelected = position === this.#selected;
      return wrap(revealed(label), width - 4).map((row, line) =>
        isSelected ? paint('cyan', `${line === 0 ? '❯' : ' '} ${paint('bold', row)}`) : `  ${row}`,
      );
    });

    this.#top += this.#turn * this.#page;
    this.#turn = 0;
    this.#page = Math.max(1, height - options.length - 2);
    this.#top = Math.max(0, Math.min(this.#top, body.length - this.#page));
    const shown = body.slice(this.#top, this.#top + this.#page);
    this.#rowsBelow = body.length - this.#top - shown.length;

    const queue = queued > 0 ? ` · ${queued} more waiting` : '';
    const position = `lines ${this.#top + 1}–${this.#top + shown.length} of ${body.length}`;
    const more = this.#rowsBelow > 0 ? '↓ reads on' : 'PgUp goes back';
    const foot = shown.length < body.length ? `╰─ ${position} · ${more}` : '╰─';

    return [
      paint('yellow', `╭─ ${paint('bold', shorten(title, width - 3 - queue.length))}${queue}`),
      ...shown.map((row) => `${paint('yellow', '│')} ${row}`),
      paint('yellow', foot),
      ...options.map((row) => `  ${this.#rowsBelow > 0 ? paint('dim', row) : row}`),
    ];
  }

  #body(width: number): string[] {
    const { body } = this.prompt;
    if (this.#wrapped.body !== body || this.#wrapped.width !== width) {
      this.#wrapped = { body, width, rows: wrap(revealed(body), width) };
    }
    return this.#wrapped.rows;
  }
}
