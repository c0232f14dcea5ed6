import {
  type Address,
  type Exchange,
  type JournalRecord,
  listed,
  type Reaction,
  reactionsOf,
  Sequence,
  type Status,
  statusOf,
  Tally,
  World,
} from '../../../views/index.ts';
import { RunIndex } from './run-index.ts';
import { lastBy } from './sorted.ts';

/** A seek folds the records since a keyframe. */
const LEAST_BETWEEN_KEYFRAMES = 400;
/** A keyframe copies every task, so with a fixed distance their memory would grow by the square. */
const TASKS_COPIED_FOR_A_RECORD = 5;

const decoder = new TextDecoder();

/** The whole team as of one record. It is good until the next seek. */
export interface Frame {
  seq: number;
  commit: JournalRecord;
  world: World;
  status: Status;
  /** The record's moves and stays, in order. */
  reactions: Reaction[];
  /** The one of those that is shown by itself. */
  picked?: Reaction;
  /** The actor that this step of a counterexample is about. */
  subject?: Address;
}

class Fold {
  constructor(
    readonly world = new World(),
    readonly tally = new Tally(),
  ) {}

  get seq(): number {
    return this.world.seq;
  }

  apply(record: JournalRecord): void {
    this.world.apply(record);
    this.tally.apply(record);
  }

  clone(): Fold {
    return new Fold(this.world.clone(), this.tally.clone());
  }
}

/** Every record so far. They are kept as bytes, which take less room and cost the collector nothing. */
export class Recording {
  readonly runIndex = new RunIndex();
  readonly exchanges: Exchange[] = [];

  readonly #sequence = new Sequence();
  readonly #lines: Uint8Array[] = [];
  readonly #keyframes = [new Fold()];
  readonly #head = new Fold();
  #cursor = new Fold();

  get length(): number {
    return this.#lines.length;
  }

  /** The run as of its latest record. */
  get present(): World {
    return this.#head.world;
  }

  append(record: JournalRecord, line: Uint8Array): void {
    this.#lines.push(line);
    this.#head.apply(record);
    this.runIndex.apply(record, this.present);
    for (const exchange of this.#sequence.apply(record)) this.exchanges.push(exchange);

    const since = this.length - (this.#keyframes.at(-1) as Fold).seq;
    const tasks = this.present.under(listed.chart('task')).length;
    if (since >= Math.max(LEAST_BETWEEN_KEYFRAMES, tasks / TASKS_COPIED_FOR_A_RECORD)) {
      this.#keyframes.push(this.#head.clone());
    }
  }

  commit(seq: number): JournalRecord {
    return JSON.parse(decoder.decode(this.#lines[seq - 1]));
  }

  frame(seq: number): Frame {
    const keyframe = lastBy(this.#keyframes, seq) as Fold;
    const from = this.#cursor.seq;
    if (from > seq || from < keyframe.seq) this.#cursor = keyframe.clone();

    const { world, tally } = this.#cursor;
    while (world.seq < seq) this.#cursor.apply(this.commit(world.seq + 1));

    const commit = this.commit(seq);
    return { seq, commit, world, status: statusOf(world, tally), reactions: reactionsOf(commit) };
  }
}
