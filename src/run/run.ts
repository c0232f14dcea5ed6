import { EventEmitter } from 'node:events';
import { runIs, settingsOf, the } from '../../machines/facts/select.ts';
import { protocol as definition } from '../../machines/protocol.ts';
import { at } from '../../machines/vocabulary/addresses.ts';
import type { PauseReason } from '../../machines/vocabulary/events.ts';
import { send } from '../../machines/vocabulary/outbox.ts';
import type { Settings } from '../../machines/vocabulary/settings.ts';
import type { View } from '../../machines/vocabulary/view.ts';
import { serveControl } from '../control/socket.ts';
import { BlockedError, messageOf, UsageError } from '../errors.ts';
import type { Cause, Commit } from '../kernel/commit.ts';
import { Host } from '../kernel/host.ts';
import { compile, type Step, step } from '../kernel/step.ts';
import { type ConfigInput, configSchema } from '../project/config.ts';
import { checked } from '../project/reading.ts';
import { writeCheckpoint } from '../store/checkpoint.ts';
import type { Journal } from '../store/journal.ts';
import { eventsOf, type RunEvent } from '../views/events.ts';
import { type Status, statusOf } from '../views/status.ts';
import { type Command, causeOf, commandSchema } from './commands.ts';
import { perform } from './effects/perform.ts';
import type { Equipment } from './equipment.ts';
import type { Location } from './location.ts';
import { MessageBus } from './message-bus.ts';
import type { ResumeOptions, StartOptions } from './options.ts';
import { answerOf, planRequests } from './requests.ts';
import { overlay } from './settings.ts';
import type { RunState } from './state.ts';
import { TeammateManager } from './teammate-manager.ts';

const protocol = compile(definition);

export interface RunParts {
  location: Location;
  journal: Journal<Commit>;
  state: RunState;
  equipment: Equipment;
  options: ResumeOptions;
}

interface RunEvents {
  event: [RunEvent];
  commit: [Commit];
  /** A piece of an agent's reply as it streams. It is not durable, and a retry sends it again. */
  text: [agent: string, delta: string];
  close: [];
}

function pauseFor(reason: PauseReason, message: string): Cause {
  return send(at.run, { type: 'PAUSE', reason, message });
}

const INTERRUPTED = pauseFor(
  'interrupted',
  'The run was interrupted. Go on with `partitur resume`.',
);

/** A run that this process owns. `startRun` and `resumeRun` make one. */
export class Run extends EventEmitter<RunEvents> {
  readonly id: string;
  readonly branch: string;
  readonly location: Location;
  readonly bus = new MessageBus(this);
  readonly teammates = new TeammateManager(this);

  /** Resolves once the run has finished or paused, and this process has let go of it. */
  readonly ended: Promise<Status>;

  readonly #parts: RunParts;
  readonly #host: Host;
  #socket: Promise<{ close(): Promise<void> }> | undefined;
  #suspended: Promise<void> = Promise.resolve();
  #closed: Promise<void> | undefined;
  #failure: BlockedError | undefined;

  constructor(parts: RunParts) {
    super();
    const { location, journal, state, equipment, options } = parts;
    const { world, conversations } = state;

    this.#parts = parts;
    this.id = location.id;
    this.branch = equipment.branch.name;
    this.location = location;
    this.setMaxListeners(0);
    if (options.onEvent) this.on('event', options.onEvent);

    const onText = (agent: string, delta: string) => void this.emit('text', agent, delta);
    const services = { ...equipment, view: world, conversations, onText };

    this.#host = new Host({
      protocol,
      world,
      journal,
      perform: (effect, id, signal) => perform(effect, { ...services, id, signal }),
      blocked: (error) => [pauseFor('blocked', this.mask(messageOf(error)))],
      committed: (commit) => this.#committed(commit),
      broken: (error) => this.#broken(error),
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

  /** The current snapshots. They may be a moment ahead of the last sync. */
  get view(): View {
    return this.#parts.state.world;
  }

  /** The settings in force, with the commands and rules that were approved on the way. */
  get settings(): Settings {
    return settingsOf(this.view);
  }

  status(): Status {
    return statusOf(this.view, this.#parts.state.tally);
  }

  /** Acts as the user. Resolves once that is synced; a refusal throws a `UsageError`. */
  async act(command: Command): Promise<unknown> {
    const parsed = checked('the command', commandSchema, command);
    const value = await this.request([causeOf(parsed, (text) => this.mask(text))]);

    // Stopping a paused run needs the host for a moment, to save the team's work.
    if (runIs(this.view, 'closing') && !this.#host.live) await this.#restart([]);
    return value;
  }

  approve(id: string, options: { always?: boolean; feedback?: string } = {}): Promise<unknown> {
    return this.act({ command: 'approve', id, ...options });
  }

  deny(id: string, feedback?: string): Promise<unknown> {
    return this.act({ command: 'deny', id, feedback });
  }

  /** Adds tasks and teammates, all or none. The call is their approval. */
  async add(plan: Pick<StartOptions, 'tasks' | 'teammates'>): Promise<void> {
    await this.request(planRequests(this.view, plan, (text) => this.mask(text)));
  }

  /** Shuts the team down, saves its work and finishes the run. */
  async stop(): Promise<Status> {
    if (!this.#closed) await this.act({ command: 'stop' });
    return this.ended;
  }

  /** Cuts short what is running, saves, and lets go of the run. It can be resumed. */
  async leave(): Promise<Status> {
    if (!this.#closed && this.#host.live) await this.#host.submit([INTERRUPTED]).catch(() => {});

    this.#host.abortAll();
    await this.#close();
    return this.ended;
  }

  /** Goes on after a pause, in a run that was opened with `stayOpen`. */
  async resume(config: ConfigInput = {}): Promise<void> {
    const settings = overlay(settingsOf(this.view), checked('the settings', configSchema, config));
    await this.#restart([this.resumption(settings)]);
  }

  /** Resolves true once `test` holds after a commit, or false if the run ends first. */
  until(test: () => boolean): Promise<boolean> {
    return new Promise((resolve) => {
      const look = () => {
        if (!this.#closed && !test()) return;
        this.off('commit', look).off('close', look);
        resolve(!this.#closed);
      };

      this.on('commit', look).on('close', look);
      look();
    });
  }

  /** @internal Commits requests from outside, or none of them if one would be refused. */
  async request(causes: Cause[]): Promise<unknown> {
    if (this.#closed || runIs(this.view, 'finished')) {
      throw new UsageError(`The run ${this.id} has ended. See it with \`partitur status\`.`);
    }

    this.rehearse(causes);
    return answerOf((await this.#recorded(this.#host.submit(causes))).answers);
  }

  /** @internal Throws the refusal that these requests would get. `step` is pure, so this is free. */
  rehearse(causes: Cause[]): void {
    const { world } = this.#parts.state;
    answerOf(step(protocol, world, { causes, time: 0, clock: world.clock, live: false }).answers);
  }

  /** @internal */
  mask(text: string): string {
    return this.#parts.equipment.workspace.mask(text);
  }

  /** @internal */
  resumption(settings: Settings): Cause {
    return send(at.run, { type: 'RESUME', settings, elapsedMs: this.#parts.state.world.clock });
  }

  /** @internal Marks a run whose owner died as paused, so that acting on it starts no model call. */
  async hold(): Promise<void> {
    if (runIs(this.view, 'paused', 'finished')) return;
    await this.#recorded(this.#host.submit([INTERRUPTED]));
  }

  /** @internal Sets the run going, and lets other terminals reach it. */
  async start(causes: Cause[]): Promise<void> {
    this.#socket ??= serveControl(this.location.directory, (command) =>
      this.act(command as Command),
    );
    await this.#socket;
    await this.#recorded(this.#host.start(causes));
  }

  /** A caller whose step could not be recorded gets the same error as `ended`. */
  #recorded(recording: Promise<Step>): Promise<Step> {
    return recording.catch((error) => Promise.reject(this.#failure ?? error));
  }

  async #restart(causes: Cause[]): Promise<void> {
    await this.#suspended;
    if (!this.#closed) await this.start(causes);
  }

  #committed(commit: Commit): void {
    this.#parts.state.follow(commit);

    // A listener that throws is the program's fault, and must not pass for a journal failure.
    queueMicrotask(() => {
      this.emit('commit', commit);
      if (this.listenerCount('event') === 0) return;
      for (const event of eventsOf(commit)) this.emit('event', event);
    });

    if (runIs(this.view, 'finished')) void this.#close();
    else if (this.#host.live && runIs(this.view, 'paused'))
      this.#wind(the(this.view, 'run').context.pause?.reason);
  }

  /** Calls and commands that are under way may end by themselves, unless time is what ran out. */
  #wind(reason: PauseReason | undefined): void {
    const isUrgent = reason === 'timeout' || reason === 'interrupted';
    this.#suspended = this.#host.suspend(isUrgent ? 0 : settingsOf(this.view).graceMs);

    // The user may have stopped the run meanwhile, and then it still has to finish.
    void this.#suspended.then(() => {
      if (!this.#parts.options.stayOpen && !runIs(this.view, 'closing')) void this.#close();
    });
  }

  #broken(error: unknown): void {
    this.#failure = new BlockedError(
      `The run stopped because it could not record a step: ${messageOf(error)} Nothing that was recorded is lost; \`partitur resume\` goes on from there.`,
      { cause: error },
    );
    void this.#close();
  }

  #close(): Promise<void> {
    this.#closed ??= this.#letGo()
      .catch((error) => this.#broken(error))
      .finally(() => this.emit('close'));
    return this.#closed;
  }

  async #letGo(): Promise<void> {
    const { journal, equipment, state } = this.#parts;

    try {
      // Nobody is heard from here on, so a command waits for the lock and acts on the stopped run.
      const deaf = this.#socket?.catch(() => undefined).then((socket) => socket?.close());
      await Promise.all([this.#host.suspend(0), deaf]);
      await equipment.close();

      if (!this.#failure && state.world.seq > 0) {
        const snapshots = Object.fromEntries(state.world.actors);
        writeCheckpoint(this.location.directory, { status: this.status(), snapshots });
      }
    } finally {
      await journal.close();
    }
  }
}
