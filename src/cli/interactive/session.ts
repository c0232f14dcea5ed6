import { EventEmitter } from 'node:events';
import {
  type Command,
  type ConfigInput,
  type ContinueOptions,
  continueRun,
  type JournalRecord,
  messageOf,
  openRun,
  type Preview,
  previewRun,
  type Run,
  resumeRun,
  type Settings,
  type Status,
  startRun,
  UsageError,
  withAttachments,
} from '../../index.ts';
import { type Colour, ringBell } from '../output/text.ts';
import { openingRows, unsavedText } from './opening.ts';
import { type Passage, Transcript } from './transcript.ts';

/** A resumed run shows this much of its past. `partitur log` has the rest. */
const PASSAGES_RECALLED = 200;

/** Pauses that the user's next word or decision is the very answer to. */
const ENDED_BY_THE_USER = ['stalled', 'approval'];

export type Continuation = Pick<ContinueOptions, 'run' | 'text' | 'from'>;

/** What the command line asked for. */
export interface Launch {
  config: ConfigInput;
  goal?: string;
  /** The id for the run, if that is fixed before it begins. */
  id?: string;
  trust?: boolean;
  includeUnsaved?: boolean;
  /** What a stored run takes of `config`, if not all of it. */
  resumeConfig?: ConfigInput;
  /** The run to come back to. */
  resume?: string;
  /** The run to reopen, and what to ask of it. */
  continue?: Continuation;
}

interface SessionEvents {
  /** The status or the streaming reply may be different now. */
  change: [];
  passage: [Passage];
  /** A run has been started or taken up. */
  opened: [];
  /** The run has ended without this session leaving it. */
  over: [];
}

/** One person's time with a run. The run begins with their first message, which is its goal. */
export class Session extends EventEmitter<SessionEvents> {
  readonly transcript = new Transcript();
  run: Run | undefined;
  /** What the Lead has said so far in the reply that it is writing. */
  streaming = '';
  /** What it has shown of its thinking before that. */
  thinking = '';

  readonly #start: { id?: string; trust: boolean; includeUnsaved: boolean };
  /** The unsaved edits that the user has been told of. */
  #unsaved = new Set<string>();
  #config: ConfigInput;
  readonly #resumeConfig: ConfigInput | undefined;
  #preview: Preview | undefined;
  #status: Status | undefined;
  /** The last commit that the transcript has read. */
  #seen = { run: '', seq: 0 };

  constructor({ config, resumeConfig, id, trust = false, includeUnsaved = false }: Launch) {
    super();
    this.#start = { id, trust, includeUnsaved };
    this.#config = config;
    this.#resumeConfig = resumeConfig;
  }

  /** Computed at most once for each commit, and only when somebody looks. */
  get status(): Status | undefined {
    this.#status ??= this.run?.status();
    return this.#status;
  }

  get root(): string {
    return this.run?.location.repository.root ?? this.#preview?.root ?? '.';
  }

  /** The names of the variables that commands get. */
  get variables(): string[] {
    return (this.run ?? this.#preview)?.settings.env ?? [];
  }

  async settings(): Promise<Settings> {
    return this.run?.settings ?? (await this.preview()).settings;
  }

  async preview(config = this.#config): Promise<Preview> {
    this.#preview = await previewRun({ config, trust: this.#start.trust });
    return this.#preview;
  }

  async introduce(width: number): Promise<void> {
    const preview = await this.preview();

    this.#unsaved = new Set(preview.unsaved);
    this.print(openingRows(preview, this.#start.includeUnsaved, width));
  }

  requireRun(): { run: Run; status: Status } {
    const { run, status } = this;
    if (!run || !status)
      throw new UsageError('No run has begun. Say what the team should do.', { code: 'REFUSED' });
    return { run, status };
  }

  note(text: string, colour?: Colour): void {
    this.emit('passage', { kind: 'note', text, colour });
  }

  print(rows: string[]): void {
    this.emit('passage', { kind: 'block', text: rows.join('\n') });
  }

  async say(to: string, typed: string): Promise<void> {
    const text = await withAttachments(
      typed,
      process.cwd(),
      (this.run ?? this.#preview)?.settings.deny,
    );
    if (this.run || to !== 'lead') return this.act({ command: 'send', to, text });

    const options = { ...this.#options(this.#config), ...this.#start, goal: text };
    const run = await startRun(options);
    await this.#attach(run);

    const newer = (await this.preview()).unsaved.filter((path) => !this.#unsaved.has(path));
    if (newer.length > 0) {
      this.note(`Also unsaved: ${unsavedText(newer, options.includeUnsaved)}`, 'yellow');
    }
  }

  act(command: Command): Promise<void> {
    return this.steer((run) => run.act(command));
  }

  /** Asks something of the run, which ends a pause that only waited for the user. */
  async steer(request: (run: Run) => Promise<unknown>): Promise<void> {
    const { run } = this.requireRun();
    await request(run);

    const { pause } = run.status();
    if (pause && ENDED_BY_THE_USER.includes(pause.reason)) await run.resume();
    else if (pause) this.note('Noted. The run is paused until /resume.', 'yellow');
  }

  /** Changes settings in place, which also ends a pause. */
  async configure(config: ConfigInput): Promise<void> {
    if (this.run) return this.run.resume(config);

    const { allow = [], deny = [] } = this.#config;
    const merged = {
      ...this.#config,
      ...config,
      allow: [...allow, ...(config.allow ?? [])],
      deny: [...deny, ...(config.deny ?? [])],
    };
    await this.preview(merged);
    this.#config = merged;
  }

  /** Takes up a stored run, after saving the present one. */
  async open(id: string | undefined, flags: ConfigInput = {}): Promise<void> {
    const stored = await openRun({ run: id });
    const isTheSame = stored.id === this.run?.id;

    if (!isTheSame) this.#assertNoRun();
    if ((await stored.glance()).outcome) {
      throw new UsageError(`The run ${stored.id} has finished. /continue reopens it.`, {
        code: 'REFUSED',
      });
    }

    const config = isTheSame ? flags : { ...(this.#resumeConfig ?? this.#config), ...flags };
    await this.leave();
    await this.#attach(await resumeRun({ ...this.#options(config), run: stored.id }));
  }

  /** Takes up a stored run, finished or not, and has it catch up with the user's branch. */
  async continue(request: Continuation): Promise<void> {
    this.#assertNoRun();
    const options = this.#options(this.#resumeConfig ?? this.#config);
    const run = await continueRun({ ...options, ...request });
    await this.#attach(run);
    this.note(`Continuing ${run.id}.`, 'dim');
  }

  #assertNoRun(): void {
    if (!this.run) return;
    throw new UsageError(`This is run ${this.run.id}. Leave it with /exit to take up another.`, {
      code: 'REFUSED',
    });
  }

  /** Saves the run and lets go of it. */
  async leave(): Promise<Status | undefined> {
    const { run } = this;
    this.run = undefined;
    this.#status = undefined;
    this.streaming = this.thinking = '';

    return run?.leave();
  }

  #options(config: ConfigInput) {
    return {
      config,
      ending: 'manual',
      stayOpen: true,
      attended: config.onAsk !== 'deny',
      onWarning: (warning: string) => this.note(warning, 'yellow'),
    } as const;
  }

  async #attach(run: Run): Promise<void> {
    const early: JournalRecord[] = [];
    let isCurrent = false;
    const over = () => this.run === run && this.emit('over');

    this.run = run;
    if (this.#seen.run !== run.id) this.#seen = { run: run.id, seq: 0 };
    this.emit('opened');
    run.ended.then(over, over);
    run.on('attention', ringBell);
    run.on('commit', (record) => (isCurrent ? this.#follow(record) : early.push(record)));
    run.on('text', (agent, delta) => {
      if (agent !== 'lead') return;
      this.streaming += delta;
      this.emit('change');
    });
    run.on('thought', (agent, delta) => {
      if (agent !== 'lead') return;
      this.thinking += delta;
      this.emit('change');
    });

    await this.#recall(run.id).catch((error) => this.note(messageOf(error), 'red'));
    isCurrent = true;
    for (const record of early) this.#follow(record);
    this.emit('change');
  }

  /** Tells a stored run from its beginning, and leaves it as it is. */
  recall(id: string): Promise<void> {
    this.#seen = { run: id, seq: 0 };
    return this.#recall(id);
  }

  async #recall(id: string): Promise<void> {
    const past: Passage[] = [];
    for await (const records of (await openRun({ run: id })).commits()) {
      for (const record of records) past.push(...this.#read(record));
    }

    if (past.length > PASSAGES_RECALLED) this.note('`partitur log` has what came earlier.', 'dim');
    for (const passage of past.slice(-PASSAGES_RECALLED)) this.emit('passage', passage);
  }

  #read(record: JournalRecord): Passage[] {
    if (record.seq <= this.#seen.seq) return [];

    this.#seen.seq = record.seq;
    return this.transcript.read(record);
  }

  #follow(record: JournalRecord): void {
    // A call that has ended either left its whole reply in this commit, or will be made again.
    const endsACall = record.notices?.some(
      ({ type, from }) => type === 'model_call' && from === 'lead',
    );
    if (endsACall) this.streaming = this.thinking = '';

    this.#status = undefined;
    for (const passage of this.#read(record)) this.emit('passage', passage);
    this.emit('change');
  }
}
