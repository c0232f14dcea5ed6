import { EventEmitter, once } from 'node:events';
import { ownSingletons } from '../../../machines/protocol.ts';
import { at } from '../../../machines/shared/addresses.ts';
import { type BlockedError, UsageError } from '../../../machines/shared/errors.ts';
import { type Actor, runIs, settingsOf } from '../../../machines/shared/select.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import type { Host } from '../../kernel/host.ts';
import type { Cause, JournalRecord } from '../../kernel/record.ts';
import { compile, type Protocol, type Step, step } from '../../kernel/step.ts';
import type { World } from '../../kernel/world.ts';
import type { Conversation } from '../../model/conversation.ts';
import { checked } from '../../project/reading.ts';
import { writeCheckpoint } from '../../store/checkpoint.ts';
import { type Status, statusOf } from '../../views/status.ts';
import { causeOf, commandSchema } from '../commands.ts';
import type { RunDependencies } from '../effects/context.ts';
import { assertCanReview, frozenOf } from '../frozen.ts';
import type { Location } from '../location/location.ts';
import { noteProtocol } from '../protocol/choose.ts';
import { answerOf } from '../requests.ts';
import { hostOf, type OpenedRun } from './host.ts';
import { INTERRUPTION, resumption, upgrade } from './lifecycle.ts';
import { type Listener, listen } from './listen.ts';
import { notRecorded } from './not-recorded.ts';

export interface SessionOptions extends OpenedRun {
  stayOpen: boolean;
}

interface SessionEvents {
  commit: [JournalRecord];
  text: [agent: string, delta: string];
  thought: [agent: string, delta: string];
  close: [];
}

/** This process's ownership of a run: it starts the host, suspends it at a pause, and releases the lock. */
export class RunSession extends EventEmitter<SessionEvents> {
  readonly location: Location;
  readonly dependencies: RunDependencies;
  readonly world: World;

  /** Resolves once this process has let go. Rejects if a step could not be recorded. */
  readonly ended: Promise<Status>;

  readonly #options: SessionOptions;
  readonly #protocol: Protocol;
  readonly #host: Host;
  #listener: Promise<Listener> | undefined;
  #suspended: Promise<void> = Promise.resolve();
  #closed: Promise<void> | undefined;
  #failure: BlockedError | undefined;

  constructor(options: SessionOptions) {
    super();
    const { location, state, dependencies } = options;
    const { world } = state;

    this.#options = options;
    this.#protocol = compile(options.protocol.definition);
    this.location = location;
    this.dependencies = dependencies;
    this.world = world;
    this.setMaxListeners(0);

    this.#host = hostOf(options, this.#protocol, {
      onText: (agent, delta) => void this.emit('text', agent, delta),
      onThought: (agent, delta) => void this.emit('thought', agent, delta),
      nextRecord: (signal) => once(this, 'commit', { signal }),
      recorded: (record) => this.#follow(record),
      failed: (error) => this.#fail(error),
    });

    this.ended = new Promise((resolve, reject) => {
      this.once('close', () => {
        if (this.#failure || world.seq === 0) reject(this.#failure);
        else resolve(this.status());
      });
    });
    // A caller that never awaits the end has no use for its error either.
    this.ended.catch(() => {});
  }

  get isClosed(): boolean {
    return this.#closed !== undefined;
  }

  /** Whether it takes no more requests. */
  get hasEnded(): boolean {
    return this.isClosed || runIs(this.world, 'finished');
  }

  /** Resolves once all that the world shows now is in the journal. */
  async synced(): Promise<void> {
    const { seq } = this.world;
    await this.until(() => this.#options.state.seq >= seq);
  }

  readonly mask = (text: string): string => this.dependencies.workspace.mask(text);

  conversationOf(agent: string): Conversation {
    return this.#options.state.conversations.of(agent);
  }

  status(): Status {
    return statusOf(this.world, this.#options.state.tally);
  }

  /** Sets the run going, and lets other terminals reach it. */
  async start(causes: Cause[]): Promise<void> {
    await this.#suspended;
    if (this.#closed) return;

    this.#listener ??= listen(this.location, this.#options.journal.epoch, (command) =>
      this.act(command),
    );
    await this.#listener;
    await this.#recorded(this.#host.start(causes));

    // A failure to record reaches `#fail`.
    this.location.cluster?.follow(this.location.id, (notice) => {
      if (!this.hasEnded) this.#host.submit([{ type: 'publish', notice }]).catch(() => {});
    });
  }

  resume(settings: Settings, causes: Cause[] = []): Promise<void> {
    const { world } = this;

    return this.start([
      ...this.#protocolChange(),
      ...upgrade(world),
      resumption(settings, world.clock),
      ...causes,
    ]);
  }

  /** Starts with `causes`, which reopen the run. If any is refused, nothing is recorded. */
  async reopen(causes: Cause[]): Promise<void> {
    const all = [...this.#protocolChange(), ...causes];

    this.assertAccepted(all);
    await this.start(all);
  }

  /** Marks a run whose owner died as paused, so that acting on it starts no model call. */
  async pauseIfAbandoned(): Promise<void> {
    const pause = runIs(this.world, 'paused') ? [] : [INTERRUPTION];
    const causes = [...this.#protocolChange(), ...pause];

    if (causes.length === 0 || runIs(this.world, 'finished')) return;
    await this.#recorded(this.#host.submit(causes));
  }

  async act(command: unknown): Promise<unknown> {
    const parsed = checked('the command', commandSchema, command);
    if (parsed.command === 'review') assertCanReview(this.world);

    const value = await this.request([causeOf(parsed, this.mask)]);

    // Stopping a paused run needs the host for a moment, to save the team's work.
    if (runIs(this.world, 'closing') && !this.#host.live) await this.start([]);
    return value;
  }

  /** Records requests from outside, or none of them if one would be refused. */
  async request(causes: Cause[]): Promise<unknown> {
    if (this.hasEnded) {
      throw new UsageError(
        `The run ${this.location.id} has ended. To ask for more, use \`partitur continue "TEXT"\`.`,
        { code: 'RUN_ENDED' },
      );
    }

    this.assertAccepted(causes);
    return answerOf((await this.#recorded(this.#host.submit(causes))).answers);
  }

  /** Throws the refusal that these requests would get. `step` is pure, so this changes nothing. */
  assertAccepted(causes: Cause[]): void {
    const input = { causes, time: 0, clock: this.world.clock, live: false };
    answerOf(step(this.#protocol, this.world, input).answers);
  }

  /** Resolves true once `test` holds after a record, or false if the run ends first. */
  until(test: () => boolean): Promise<boolean> {
    return new Promise((resolve) => {
      const look = () => {
        if (!this.isClosed && !test()) return;
        this.off('commit', look).off('close', look);
        resolve(!this.isClosed);
      };

      this.on('commit', look).on('close', look);
      look();
    });
  }

  /** Lets go of the run if `work` fails. */
  async orLeave(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      await this.leave().catch(() => {});
      throw error;
    }
  }

  /** Cuts short what is running, saves, and lets go. */
  async leave(): Promise<Status> {
    if (!this.#closed && this.#host.live) await this.#host.submit([INTERRUPTION]).catch(() => {});

    this.#host.abortAll();
    await this.#close();
    return this.ended;
  }

  /** Nothing, unless this session runs another protocol than the last one did. */
  #protocolChange(): Cause[] {
    const { protocol } = this.#options;
    return [
      ...noteProtocol(protocol, this.world),
      ...ownSingletons(protocol.definition, this.world),
    ];
  }

  /** A caller whose step could not be recorded gets the same error as `ended`. */
  #recorded(recording: Promise<Step>): Promise<Step> {
    return recording.catch((error) => Promise.reject(this.#failure ?? error));
  }

  #follow(record: JournalRecord): void {
    this.#options.state.follow(record);

    // A listener that throws is the program's fault, and must not pass for a journal failure.
    queueMicrotask(() => this.emit('commit', record));

    // The world may be ahead of this record, and no pause may go unnoticed for that.
    const run = record.actors?.[at.run] as Actor<'run'> | undefined;
    if (run?.context.outcome) void this.#close();
    else if (run?.context.pause && this.#host.live) void this.#suspend(run.context);
  }

  async #suspend({ givesGrace }: Actor<'run'>['context']): Promise<void> {
    this.#suspended = this.#host.suspend(givesGrace ? settingsOf(this.world).graceMs : 0);
    await this.#suspended;

    // The user may have stopped or resumed the run meanwhile.
    if (!runIs(this.world, 'paused')) await this.start([]).catch(() => {});
    else if (!this.#options.stayOpen) await this.#close();
  }

  #fail(error: unknown): void {
    this.#failure = notRecorded(error, this.world.seq === 0);
    void this.#close();
  }

  #close(): Promise<void> {
    this.#closed ??= this.#release()
      .catch((error) => this.#fail(error))
      .finally(() => this.emit('close'));
    return this.#closed;
  }

  async #release(): Promise<void> {
    try {
      // Closed first, so that a command waits for the lock and acts on the stopped run.
      const closing = this.#listener?.catch(() => undefined).then((listener) => listener?.close());
      await Promise.all([this.#host.suspend(0), closing]);
      await this.dependencies.close();

      if (!this.#failure && this.world.seq > 0) {
        const snapshots = Object.fromEntries(this.world.actors);
        writeCheckpoint(this.location.directory, { status: this.status(), snapshots });

        const { location, world } = this;
        if (runIs(world, 'finished')) await location.parts.cleanUp(frozenOf(world).job, location);
      }
    } finally {
      await this.#options.journal.close();
    }
  }
}
