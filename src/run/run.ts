import { EventEmitter } from 'node:events';
import { nobodyCanMove } from '../../machines/run/facts.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import { runIs, settingsOf } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import type { View } from '../../machines/shared/view.ts';
import type { JournalRecord } from '../kernel/record.ts';
import type { ConfigInput } from '../project/config.ts';
import { eventsOf, type RunEvent } from '../views/events.ts';
import type { Status } from '../views/status.ts';
import type { Command } from './commands.ts';
import { settingsToGoOn } from './going-on.ts';
import type { Location } from './location/location.ts';
import { MessageBus } from './message-bus.ts';
import { needsAttention, notify } from './notify.ts';
import type { ResumeOptions, StartOptions } from './options.ts';
import { planRequests } from './requests.ts';
import type { RunSession } from './session/session.ts';
import { resumedSettings } from './settings/resumed-settings.ts';
import { configOf } from './settings/settings.ts';
import { TeammateManager } from './teammate-manager.ts';

interface RunEvents {
  event: [RunEvent];
  /** The event with which the run has ended, or begun to wait for a person. */
  attention: [RunEvent];
  commit: [JournalRecord];
  /** A piece of an agent's reply as it streams. It is not durable, and a retry sends it again. */
  text: [agent: string, delta: string];
  /** The same for what a model shows of its thinking. */
  thought: [agent: string, delta: string];
  close: [];
}

/** A run that this process owns, as programs see it. `startRun`, `resumeRun` and `continueRun` make one. */
export class Run extends EventEmitter<RunEvents> {
  readonly id: string;
  readonly branch: string;
  readonly location: Location;
  readonly bus: MessageBus;
  readonly teammates = new TeammateManager(this);

  /** Resolves once the run has finished or paused, and this process has let go of it. */
  readonly ended: Promise<Status>;

  readonly #session: RunSession;
  readonly #options: ResumeOptions;

  /** @internal */
  constructor(session: RunSession, options: ResumeOptions) {
    super();
    const { onEvent, onWarning, env } = options;
    this.#session = session;
    this.#options = options;
    this.id = session.location.id;
    this.branch = session.dependencies.branch.name;
    this.location = session.location;
    this.bus = new MessageBus(session);
    this.ended = session.ended;

    this.setMaxListeners(0);
    if (onEvent) this.on('event', onEvent);

    session.on('text', (agent, delta) => this.emit('text', agent, delta));
    session.on('thought', (agent, delta) => this.emit('thought', agent, delta));
    session.on('close', () => this.emit('close'));
    session.on('commit', (record) => {
      this.emit('commit', record);
      for (const event of eventsOf(record)) {
        this.emit('event', event);
        if (needsAttention(event, this.settings, () => this.status()))
          this.emit('attention', event);
      }
    });
    this.on('attention', async (event) => {
      const { notify: command } = this.settings;
      const place = { cwd: this.location.repository.root, env };
      const warning = command && (await notify(command, { ...event, run: this.id }, place));
      if (warning) onWarning?.(warning);
    });
  }

  /** The current snapshots. They may be a moment ahead of the last sync. */
  get view(): View {
    return this.#session.world;
  }

  /** The settings in force, with the commands and rules that were approved on the way. */
  get settings(): Settings {
    return settingsOf(this.view);
  }

  /** @internal Whether nothing happens until the user acts, and all that led to that has been heard. */
  async isAtRest(): Promise<boolean> {
    const { view } = this;
    const isAtRest = runIs(view, 'paused') || (runIs(view, 'running') && nobodyCanMove(view));

    if (isAtRest) await this.#session.synced();
    return isAtRest;
  }

  status(): Status {
    return this.#session.status();
  }

  /** Acts as the user. Resolves once that is synced; a refusal throws a `UsageError`. */
  act(command: Command): Promise<unknown> {
    return this.#session.act(command);
  }

  approve(id: string, options: { always?: boolean; feedback?: string } = {}): Promise<unknown> {
    return this.act({ command: 'approve', id, ...options });
  }

  deny(id: string, feedback?: string): Promise<unknown> {
    return this.act({ command: 'deny', id, feedback });
  }

  /** Adds tasks and teammates, all or none. The call is their approval. */
  async add(plan: Pick<StartOptions, 'tasks' | 'teammates'>): Promise<void> {
    await this.#session.request(planRequests(this.view, plan, this.#session.mask));
  }

  /**
   * Merges in what the user's branch has gained, or else what `from` has. Resolves once that is
   * asked for. The event `caught_up` or `catch_up_failed` says how it went.
   */
  async sync(from?: string): Promise<void> {
    await this.act({ command: 'sync', from });
  }

  /**
   * Reverts a completed task's commit, if the check allows that. Resolves once that is asked for.
   * The event `task_undone` or `undo_failed` says how it went.
   */
  async undo(task: string): Promise<void> {
    await this.act({ command: 'undo', task });
  }

  /** Shuts the team down, saves its work, waits for the final verdict and finishes the run. */
  async stop(): Promise<Status> {
    if (!this.#session.hasEnded) await this.act({ command: 'stop', patient: true });
    return this.ended;
  }

  /** Cuts short what is running, saves, and lets go of the run. It can be resumed. */
  leave(): Promise<Status> {
    return this.#session.leave();
  }

  /** Goes on after a pause, in a run that was opened with `stayOpen`. */
  async resume(config: ConfigInput = {}): Promise<void> {
    if (config.protocol !== undefined) {
      throw new UsageError(
        'An open run keeps its protocol. Leave it, and name the protocol when you resume.',
      );
    }

    const given = resumedSettings(this.view, configOf({ config }));
    const settings = await settingsToGoOn(given, this.#session, { ...this.#options, config });
    await this.#session.resume(settings);
  }

  /** Resolves true once `test` holds after a record, or false if the run ends first. */
  until(test: () => boolean): Promise<boolean> {
    return this.#session.until(test);
  }
}
