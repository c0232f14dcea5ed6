import { EventEmitter } from 'node:events';
import { settingsOf } from '../../machines/facts/select.ts';
import type { Settings } from '../../machines/vocabulary/settings.ts';
import type { View } from '../../machines/vocabulary/view.ts';
import type { Commit } from '../kernel/commit.ts';
import { type ConfigInput, configSchema } from '../project/config.ts';
import { checked } from '../project/reading.ts';
import { eventsOf, type RunEvent } from '../views/events.ts';
import type { Status } from '../views/status.ts';
import type { Command } from './commands.ts';
import type { Location } from './location.ts';
import { MessageBus } from './message-bus.ts';
import type { ResumeOptions, StartOptions } from './options.ts';
import type { Owner } from './owner.ts';
import { assertCommandsCanRun } from './preflight.ts';
import { planRequests } from './requests.ts';
import { overlay } from './settings.ts';
import { TeammateManager } from './teammate-manager.ts';

interface RunEvents {
  event: [RunEvent];
  commit: [Commit];
  /** A piece of an agent's reply as it streams. It is not durable, and a retry sends it again. */
  text: [agent: string, delta: string];
  close: [];
}

/** A run that this process owns, as programs see it. `startRun` and `resumeRun` make one. */
export class Run extends EventEmitter<RunEvents> {
  readonly id: string;
  readonly branch: string;
  readonly location: Location;
  readonly bus: MessageBus;
  readonly teammates = new TeammateManager(this);

  /** Resolves once the run has finished or paused, and this process has let go of it. */
  readonly ended: Promise<Status>;

  readonly #owner: Owner;
  readonly #env: NodeJS.ProcessEnv | undefined;

  /** @internal */
  constructor(owner: Owner, { onEvent, env }: ResumeOptions) {
    super();
    this.#owner = owner;
    this.#env = env;
    this.id = owner.location.id;
    this.branch = owner.equipment.branch.name;
    this.location = owner.location;
    this.bus = new MessageBus(this, owner);
    this.ended = owner.ended;

    this.setMaxListeners(0);
    if (onEvent) this.on('event', onEvent);

    owner.on('text', (agent, delta) => this.emit('text', agent, delta));
    owner.on('close', () => this.emit('close'));
    owner.on('commit', (commit) => {
      this.emit('commit', commit);
      for (const event of eventsOf(commit)) this.emit('event', event);
    });
  }

  /** The current snapshots. They may be a moment ahead of the last sync. */
  get view(): View {
    return this.#owner.world;
  }

  /** The settings in force, with the commands and rules that were approved on the way. */
  get settings(): Settings {
    return settingsOf(this.view);
  }

  status(): Status {
    return this.#owner.status();
  }

  /** Acts as the user. Resolves once that is synced; a refusal throws a `UsageError`. */
  act(command: Command): Promise<unknown> {
    return this.#owner.act(command);
  }

  approve(id: string, options: { always?: boolean; feedback?: string } = {}): Promise<unknown> {
    return this.act({ command: 'approve', id, ...options });
  }

  deny(id: string, feedback?: string): Promise<unknown> {
    return this.act({ command: 'deny', id, feedback });
  }

  /** Adds tasks and teammates, all or none. The call is their approval. */
  async add(plan: Pick<StartOptions, 'tasks' | 'teammates'>): Promise<void> {
    await this.#owner.request(planRequests(this.view, plan, this.#owner.mask));
  }

  /** Shuts the team down, saves its work and finishes the run. */
  async stop(): Promise<Status> {
    if (!this.#owner.isClosed) await this.act({ command: 'stop' });
    return this.ended;
  }

  /** Cuts short what is running, saves, and lets go of the run. It can be resumed. */
  leave(): Promise<Status> {
    return this.#owner.leave();
  }

  /** Goes on after a pause, in a run that was opened with `stayOpen`. */
  async resume(config: ConfigInput = {}): Promise<void> {
    const settings = overlay(this.settings, checked('the settings', configSchema, config));
    await assertCommandsCanRun(this.location, settings, this.#env);
    await this.#owner.resume(settings);
  }

  /** Resolves true once `test` holds after a commit, or false if the run ends first. */
  until(test: () => boolean): Promise<boolean> {
    return new Promise((resolve) => {
      const look = () => {
        if (!this.#owner.isClosed && !test()) return;
        this.off('commit', look).off('close', look);
        resolve(!this.#owner.isClosed);
      };

      this.on('commit', look).on('close', look);
      look();
    });
  }
}
