import { randomUUID } from 'node:crypto';
import { Semaphore } from 'async-mutex';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';
import { acquire } from '../acquire.ts';
import type { Environment } from '../environment.ts';
import {
  needsNetwork,
  openCommandNetwork,
  openSetupNetwork,
  type SetupReach,
} from '../network/network.ts';
import { canMount, type PathChange } from '../sandbox/backend.ts';
import type { CheckoutHandle, CheckoutPaths } from '../sandbox/checkout-handle.ts';
import type { WorkspaceCall } from '../workspace.ts';
import { Activity } from './activity.ts';
import { type Command, Launcher, type LauncherOptions } from './launcher.ts';
import { type CommandResult, describeResult, describeStart, withPortHint } from './report.ts';
import { ShellProcess, sweep } from './shell-process.ts';

type ShellCall = Extract<WorkspaceCall, { name: 'bash' | 'bash_output' }>;

export interface ShellOptions extends LauncherOptions {
  /** Unique to the run. It marks the run's processes. */
  tag: string;
  /** How many foreground commands and checks run at once. */
  maxHeavy: number;
}

const DEFAULT_TIMEOUT_S = 120;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs the commands of one run, contained where it can, and answers for their processes. */
export class Shell {
  readonly #options: ShellOptions;
  readonly #launcher: Launcher;
  readonly #heavy: Semaphore;
  readonly #activities = new Map<number, Activity>();
  #isClosed = false;

  constructor(options: ShellOptions) {
    this.#options = options;
    this.#launcher = new Launcher(options);
    this.#heavy = new Semaphore(options.maxHeavy);
  }

  async isSandboxed(): Promise<boolean> {
    return (await this.#launcher.sandbox()) !== undefined;
  }

  /** The path at which commands see the checkout's worktree. */
  async rootFor(checkout: CheckoutPaths): Promise<string> {
    return (await this.#launcher.sandbox())?.rootFor(checkout) ?? checkout.root;
  }

  async toolVariables(): Promise<Environment> {
    return (await this.#launcher.settings()).variables;
  }

  /** Runs a check or a hook, or with `reach`, a set-up. `code` is null if it was stopped or could not start. */
  async run(request: {
    command: string;
    checkout: CheckoutHandle;
    timeoutMs: number;
    reach?: SetupReach;
    change?: PathChange;
    signal: AbortSignal;
  }): Promise<CommandResult> {
    const { command, checkout, timeoutMs, reach, change, signal } = request;
    const network =
      reach && (await this.isSandboxed())
        ? await openSetupNetwork(reach, this.#options.grants, await this.#launcher.settings())
        : undefined;

    const given = { command, network, change, isSetup: reach !== undefined };
    const result = await this.#foreground(given, checkout, timeoutMs, signal).finally(() =>
      network?.close(),
    );
    return (await this.isSandboxed()) ? withPortHint(result) : result;
  }

  /** Never rejects: a failure is a result. */
  async runTool(
    call: ShellCall,
    checkout: CheckoutHandle,
    signal: AbortSignal,
  ): Promise<ToolOutput> {
    try {
      if (call.name === 'bash_output')
        return await this.#activityAt(checkout).background.read(call.input, this.#mask);

      const command = { ...call.input, isAgents: true };
      if (call.input.background) return await this.#startBackground(command, checkout, signal);

      const seconds = call.input.timeout_s ?? DEFAULT_TIMEOUT_S;
      const result = await this.#foreground(command, checkout, seconds * 1000, signal);
      const isContained = call.input.access !== 'host' && (await this.isSandboxed());

      return describeResult(result, seconds, isContained);
    } catch (error) {
      return { text: messageOf(error), isError: true };
    }
  }

  /** Starts an agent program, with pipes. It always reaches `port`. */
  async startProgram(
    command: Omit<Command, 'command'>,
    { port, needsHosts }: { port: number; needsHosts: boolean },
    checkout: CheckoutHandle,
    signal: AbortSignal,
  ): Promise<ShellProcess> {
    if (!(await this.isSandboxed())) throw new Error('An agent program needs the sandbox.');

    const activity = this.#activityAt(checkout);
    // While it may not write, a forwarded port or an allowed host would be a way to change something.
    const isGranted = !command.isReadOnly;
    const grants = () => {
      const { allow, forward, ...rest } = this.#options.grants();
      return {
        ...rest,
        allow: isGranted || needsHosts ? allow : [],
        forward: [...(isGranted ? forward : []), port],
      };
    };
    const network = await openCommandNetwork(grants, await this.#launcher.settings());
    const stop = AbortSignal.any([signal, activity.end.signal]);
    const starting = this.#start({ ...command, command: '', network }, activity, stop);

    const over = starting.then((job) => job.ended).catch(() => {});
    activity.track(over.then(() => network?.close()));
    return starting;
  }

  /** Whether a command that no call waits for may be changing the checkout. */
  hasBackground({ slot }: Pick<CheckoutHandle, 'slot'>): boolean {
    return (this.#activities.get(slot)?.background.size ?? 0) > 0;
  }

  /** The runtime's own `argv` in the sandbox, if there is one, with more paths writable. */
  contain(argv: string[], checkout: CheckoutPaths, writable: string[]): Promise<string[]> {
    return this.#launcher.contain(argv, checkout, writable);
  }

  /** Ends the checkout's commands, those that wait for their turn too, and awaits their processes. */
  async killAll(checkout: Pick<CheckoutHandle, 'slot'>): Promise<void> {
    const activity = this.#activities.get(checkout.slot);
    if (!activity) return;

    await activity.close();
    if (this.#activities.get(checkout.slot) === activity) this.#activities.delete(checkout.slot);
  }

  /** Kills what a crashed owner of this run left behind. Call it before any command. */
  reap(): Promise<void> {
    return sweep(`${this.#options.tag}/`);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#activities.keys()].map((slot) => this.killAll({ slot })));
  }

  #activityAt(checkout: CheckoutHandle): Activity {
    const known = this.#activities.get(checkout.slot);
    if (known) return known;

    const activity = new Activity(checkout);
    if (this.#isClosed) activity.end.abort();

    this.#activities.set(checkout.slot, activity);
    return activity;
  }

  async #foreground(
    command: Command,
    checkout: CheckoutHandle,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<CommandResult> {
    const activity = this.#activityAt(checkout);
    const deadline = new AbortController();
    const stop = AbortSignal.any([signal, activity.end.signal, deadline.signal]);

    const release = await acquire(this.#heavy, stop);
    let timer: NodeJS.Timeout | undefined;

    try {
      const network = command.network ?? (await this.#networkFor(command, activity, stop));
      const job = await this.#start({ ...command, network }, activity, stop);
      // Getting the checkout ready takes none of the command's time.
      timer = setTimeout(() => deadline.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
      const code = await job.ended;

      return {
        code,
        ...job.log.take(this.#mask),
        timedOut: code === null && deadline.signal.aborted,
        reached: network?.proxy.reached ?? [],
        refused: network?.proxy.takeRefused() ?? [],
      };
    } catch (error) {
      if (error instanceof BlockedError && !stop.aborted) throw error;

      const output = stop.aborted ? '' : messageOf(error);
      return { code: null, output, timedOut: false, reached: [], refused: [] };
    } finally {
      clearTimeout(timer);
      release();
    }
  }

  async #startBackground(
    command: Command,
    checkout: CheckoutHandle,
    signal: AbortSignal,
  ): Promise<ToolOutput> {
    const activity = this.#activityAt(checkout);
    activity.background.assertRoom();

    const network = await this.#networkFor(command, activity, activity.end.signal, true);
    signal.throwIfAborted();

    const id = await activity.background.add((stop) =>
      this.#start({ ...command, network }, activity, AbortSignal.any([stop, activity.end.signal])),
    );

    if (!(await this.isSandboxed())) return describeStart(id, 'everywhere');
    if (command.access) return describeStart(id, 'host');
    if (!canMount()) return describeStart(id, 'everywhere');
    return describeStart(id, network ? 'lease' : 'nowhere');
  }

  async #networkFor({ access }: Command, activity: Activity, stop: AbortSignal, serves = false) {
    if (access || !(await this.isSandboxed())) return undefined;

    const { grants } = this.#options;
    const settings = await this.#launcher.settings();
    stop.throwIfAborted();

    if (serves || needsNetwork(grants())) activity.network ??= openCommandNetwork(grants, settings);
    return activity.network;
  }

  async #start(command: Command, activity: Activity, stop: AbortSignal): Promise<ShellProcess> {
    const { checkout } = activity;
    stop.throwIfAborted();

    activity.prepared ??= this.#launcher.prepare(checkout);
    const gitFolders = await activity.prepared.catch((error) => {
      activity.prepared = undefined;
      throw error;
    });
    const launch = await this.#launcher.launch(command, checkout, gitFolders);
    stop.throwIfAborted();

    const job = new ShellProcess(launch, `${this.#options.tag}/${randomUUID()}`, stop);
    activity.track(job.ended);
    return job;
  }

  readonly #mask = (text: string): string => this.#options.includes.secrets.mask(text);
}
