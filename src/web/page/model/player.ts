import { messageOf, runIs } from '../../../views/index.ts';
import type { Charts, Line, Opening } from '../../wire.ts';
import type { Connection } from './connection.ts';
import { linesOf } from './lines.ts';
import { type Frame, Recording } from './recording.ts';

/** However fast records come, the page is drawn no more often than this. */
const REDRAW_MS = { loading: 500, live: 80 };
const OWNER_POLL_MS = 2_000;
const PLAY_STEP_MS = 500;

const SPEEDS = [1, 4, 16, 128];

export interface Playback {
  opening: Opening;
  /** Those that are not the built-in ones. */
  changedCharts: Charts;
  /** Undefined until the past has been read. */
  frame: Frame | undefined;
  /** The number of records so far. */
  length: number;
  /** `following` stays on the latest record. */
  mode: 'following' | 'paused' | 'playing';
  speed: number;
  /** Whether a process owns the run. Undefined where nobody can be asked. */
  live: boolean | undefined;
  failure: string | undefined;
}

/** Reads the run, and holds the playhead. */
export class Player {
  readonly recording = new Recording();

  playback: Playback = {
    opening: { counterexample: null, canAct: false, canInspect: false },
    changedCharts: {},
    frame: undefined,
    length: 0,
    mode: 'following',
    speed: 1,
    live: undefined,
    failure: undefined,
  };

  readonly #listeners = new Set<() => void>();
  #caughtUp = false;
  #redraw: number | undefined;
  #playTimer: number | undefined;

  constructor(readonly connection: Connection) {}

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  async read(): Promise<void> {
    const decoder = new TextDecoder();

    try {
      for await (const lines of linesOf(await this.connection.stream())) {
        for (const bytes of lines) this.#take(JSON.parse(decoder.decode(bytes)), bytes);

        const delay = REDRAW_MS[this.#caughtUp ? 'live' : 'loading'];
        this.#redraw ??= window.setTimeout(() => this.#showArrivals(), delay);
      }
    } catch (error) {
      // A connection that breaks in mid-stream is reported by the next question about the owner.
      if (!this.#caughtUp) this.#fail(messageOf(error));
    }
  }

  /** Goes to a record and stays there. At the latest one, it follows the run again. */
  seek(seq: number): void {
    this.#moveTo(seq, 'paused');
  }

  step(commits: number): void {
    this.seek((this.playback.frame?.seq ?? 0) + commits);
  }

  /** Shows one of the record's moves by itself, and stays there. With none, the whole record. */
  pick(position?: number): void {
    const { frame, mode } = this.playback;
    if (!frame) return;

    const picked = position === undefined ? undefined : frame.reactions[position];
    this.#update({ frame: { ...frame, picked }, mode: picked ? 'paused' : mode });
  }

  /** One move back or forward. Past either end of a record it goes on in the next. */
  stepMove(way: -1 | 1): void {
    const { frame, length } = this.playback;
    if (!frame) return;

    const { seq, reactions, picked } = frame;
    const position = picked ? reactions.indexOf(picked) + way : way > 0 ? 0 : reactions.length - 1;

    if (reactions[position]) {
      this.pick(position);
    } else if (seq + way >= 1 && seq + way <= length) {
      this.step(way);
      this.pick(way > 0 ? 0 : (this.playback.frame?.reactions.length ?? 0) - 1);
    }
  }

  togglePlay(): void {
    const { mode, frame } = this.playback;
    if (!frame) return;

    if (mode === 'playing' || (mode === 'following' && this.isGrowing)) {
      this.#update({ mode: 'paused' });
    } else {
      this.#moveTo(mode === 'following' ? 1 : frame.seq, 'playing');
    }
  }

  changeSpeed(): void {
    this.#update({ speed: SPEEDS[SPEEDS.indexOf(this.playback.speed) + 1] ?? 1 });
  }

  get isGrowing(): boolean {
    return this.playback.live === true && !runIs(this.recording.present, 'paused', 'finished');
  }

  #take(line: Line, bytes: Uint8Array): void {
    if ('seq' in line) {
      this.recording.append(line, bytes);
    } else if ('opening' in line) {
      this.#update({ opening: line.opening });
      if (line.opening.canAct) void this.#watchOwner();
    } else if ('charts' in line) {
      this.#update({ changedCharts: { ...this.playback.changedCharts, ...line.charts } });
    } else if ('failure' in line) {
      this.#fail(line.failure);
    } else {
      this.#caughtUp = true;
      this.#showArrivals();
      if (this.playback.opening.counterexample) this.seek(1);
    }
  }

  /** What was read before the failure can still be looked at. */
  #fail(failure: string): void {
    this.#caughtUp = true;
    this.#update({ failure: this.playback.failure ?? failure, live: undefined });
    this.#showArrivals();
  }

  #showArrivals(): void {
    clearTimeout(this.#redraw);
    this.#redraw = undefined;

    const { length } = this.recording;
    const moves = this.#caughtUp && this.playback.mode === 'following' && length > 0;
    this.#update(moves ? { length, frame: this.#frame(length) } : { length });
  }

  #frame(seq: number): Frame {
    const subject = this.playback.opening.counterexample?.steps[seq - 1]?.actor;
    return { ...this.recording.frame(seq), subject };
  }

  #moveTo(wanted: number, mode: 'paused' | 'playing'): void {
    const { length } = this.recording;
    if (!this.playback.frame) return;

    const seq = Math.max(1, Math.min(length, wanted));
    const frame = this.#frame(seq);
    this.#update({ frame, length, mode: seq === length ? 'following' : mode });

    clearTimeout(this.#playTimer);
    if (mode !== 'playing') return;

    const { speed } = this.playback;
    const stride = Math.ceil(speed / 16);
    this.#playTimer = window.setTimeout(
      () => this.playback.mode === 'playing' && this.#moveTo(seq + stride, mode),
      (PLAY_STEP_MS * stride) / speed,
    );
  }

  async #watchOwner(): Promise<void> {
    try {
      const live = await this.connection.server?.isLive();
      if (live !== this.playback.live) this.#update({ live });
      setTimeout(() => this.#watchOwner(), OWNER_POLL_MS);
    } catch (error) {
      this.#fail(messageOf(error));
    }
  }

  #update(changes: Partial<Playback>): void {
    this.playback = { ...this.playback, ...changes };
    for (const listener of this.#listeners) listener();
  }
}
