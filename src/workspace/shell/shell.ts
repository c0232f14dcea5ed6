import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { delimiter } from 'node:path';
import { Semaphore } from 'async-mutex';
import { listOf } from '../../../machines/vocabulary/text.ts';
import { messageOf } from '../../errors.ts';
import type { ToolOutput, WorkspaceCall } from '../workspace.ts';
import {
  type Area,
  commandEnvironment,
  commandPath,
  type Environment,
  type Site,
} from './environment.ts';
import { atMost, Job, type Launch, sweep } from './job.ts';
import { type Loopback, openLoopback } from './loopback.ts';
import { downloadEnvironment } from './packages.ts';
import { type CommandResult, describeBackground, describeResult, describeStart } from './report.ts';
import { type Folders, Sandbox } from './sandbox.ts';

type ShellCall = Extract<WorkspaceCall, { name: 'bash' | 'bash_output' }>;

export interface ShellOptions extends Folders {
  sandbox: 'auto' | 'off';
  /** Unique to the run. It marks the run's processes. */
  tag: string;
  /** How many foreground commands and checks run at once. */
  maxHeavy: number;
  /** Hides secrets in output before it is cut. */
  mask: (text: string) => string;
}

interface Command {
  command: string;
  access?: 'network' | 'host' | undefined;
}

interface Background {
  job: Job;
  stop: AbortController;
}

/** What goes on at one site, until `killAll` ends it. */
interface Activity {
  end: AbortController;
  pending: Set<Promise<unknown>>;
  background: Map<string, Background>;
  /** Opened by the first background command. Until then no command has anything to reach. */
  loopback?: Promise<Loopback | undefined>;
}

const DEFAULT_TIMEOUT_S = 120;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MAX_BACKGROUND = 8;
const MAX_COMMAND_BYTES = 120_000;

/** Runs the commands of one run, contained where it can, and answers for their processes. */
export class Shell {
  readonly #options: ShellOptions;
  readonly #heavy: Semaphore;
  readonly #activities = new Map<number, Activity>();
  #sandbox: Promise<Sandbox | undefined> | undefined;
  #isClosed = false;

  constructor(options: ShellOptions) {
    this.#options = options;
    this.#heavy = new Semaphore(options.maxHeavy);
  }

  async isSandboxed(): Promise<boolean> {
    return (await this.#probe()) !== undefined;
  }

  /** Runs a set-up or a check. `code` is null if it was stopped or could not start. */
  run(request: {
    command: string;
    site: Site;
    timeoutMs: number;
    network?: boolean;
    signal: AbortSignal;
  }): Promise<CommandResult> {
    const { command, site, timeoutMs, network, signal } = request;
    const access = network ? 'network' : undefined;

    return this.#foreground({ command, access }, site, timeoutMs, signal);
  }

  /** Never rejects: a failure is a result. */
  async runTool(call: ShellCall, site: Site, signal: AbortSignal): Promise<ToolOutput> {
    try {
      if (call.name === 'bash_output') return await this.#readBackground(call.input, site);
      if (call.input.background) return await this.#startBackground(call.input, site, signal);

      const seconds = call.input.timeout_s ?? DEFAULT_TIMEOUT_S;
      const result = await this.#foreground(call.input, site, seconds * 1000, signal);
      const isContained = call.input.access !== 'host' && (await this.isSandboxed());

      return describeResult(result, seconds, isContained);
    } catch (error) {
      return { text: messageOf(error), isError: true };
    }
  }

  /** The runtime's own `argv` in the sandbox, if there is one, with more paths writable. */
  async contain(argv: string[], site: Area, writable: string[]): Promise<string[]> {
    const sandbox = await this.#probe();
    if (!sandbox) return argv;

    mkdirSync(site.tempDir, { recursive: true, mode: 0o700 });
    return sandbox.wrap(argv, site, { network: 'none', runtime: { writable } });
  }

  /** Ends the site's commands, those that wait for their turn too, and awaits their processes. */
  async killAll(site: Pick<Site, 'slot'>): Promise<void> {
    const activity = this.#activities.get(site.slot);
    if (!activity) return;

    activity.end.abort();
    await Promise.allSettled(activity.pending);
    await (await activity.loopback)?.close();

    if (this.#activities.get(site.slot) === activity) this.#activities.delete(site.slot);
  }

  /** Kills what a crashed owner of this run left behind. Call it before any command. */
  reap(): Promise<void> {
    return sweep(`${this.#options.tag}/`);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#activities.keys()].map((slot) => this.killAll({ slot })));
  }

  #probe(): Promise<Sandbox | undefined> {
    this.#sandbox ??=
      this.#options.sandbox === 'off' ? Promise.resolve(undefined) : Sandbox.probe(this.#options);

    return this.#sandbox;
  }

  #activityAt(site: Site): Activity {
    const known = this.#activities.get(site.slot);
    if (known) return known;

    const activity: Activity = {
      end: new AbortController(),
      pending: new Set(),
      background: new Map(),
    };
    if (this.#isClosed) activity.end.abort();

    this.#activities.set(site.slot, activity);
    return activity;
  }

  async #foreground(
    command: Command,
    site: Site,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<CommandResult> {
    const activity = this.#activityAt(site);
    const deadline = new AbortController();
    const stop = AbortSignal.any([signal, activity.end.signal, deadline.signal]);

    const release = await acquire(this.#heavy, stop);
    const timer = setTimeout(() => deadline.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));

    try {
      const job = await this.#start(command, site, activity, stop);
      const code = await job.ended;

      return {
        code,
        output: job.log.take(this.#options.mask),
        timedOut: code === null && deadline.signal.aborted,
      };
    } catch (error) {
      return { code: null, output: stop.aborted ? '' : messageOf(error), timedOut: false };
    } finally {
      clearTimeout(timer);
      release();
    }
  }

  async #startBackground(command: Command, site: Site, signal: AbortSignal): Promise<ToolOutput> {
    const activity = this.#activityAt(site);
    if (activity.background.size >= MAX_BACKGROUND) {
      const ids = listOf([...activity.background.keys()]);
      throw new Error(`Too many background commands (${ids}). Stop one with bash_output first.`);
    }

    const sandbox = await this.#probe();
    const isOffline = sandbox !== undefined && !command.access;
    if (isOffline && !activity.end.signal.aborted) activity.loopback ??= openLoopback(sandbox);
    const loopback = await activity.loopback;
    signal.throwIfAborted();

    // The id is random so that one from before a crash never names another command.
    const id = `bg_${randomUUID().slice(0, 6)}`;
    const stop = new AbortController();
    const ends = AbortSignal.any([stop.signal, activity.end.signal]);
    activity.background.set(id, { job: await this.#start(command, site, activity, ends), stop });

    if (!sandbox) return describeStart(id, 'everywhere');
    if (!isOffline) return describeStart(id, 'host');
    return describeStart(id, loopback ? 'lease' : 'nowhere');
  }

  async #readBackground(input: { id: string; stop?: boolean }, site: Site): Promise<ToolOutput> {
    const { background } = this.#activityAt(site);
    const entry = background.get(input.id);
    if (!entry) {
      throw new Error(
        `No background command has the id ${input.id}. Known ids: ${listOf([...background.keys()])}. ` +
          'Background commands end when work is submitted or the run restarts: start it again.',
      );
    }

    if (input.stop) entry.stop.abort();
    const isOver = input.stop || (await atMost(0, entry.job.ended));
    const code = isOver ? await entry.job.ended : undefined;
    if (isOver) background.delete(input.id);

    return describeBackground(entry.job.log.take(this.#options.mask), code);
  }

  async #start(command: Command, site: Site, activity: Activity, stop: AbortSignal): Promise<Job> {
    const launch = await this.#prepare(command, site, activity);
    stop.throwIfAborted();

    const job = new Job(launch, `${this.#options.tag}/${randomUUID()}`, stop);
    activity.pending.add(job.ended);
    void job.ended.then(() => activity.pending.delete(job.ended));

    return job;
  }

  async #prepare({ command, access }: Command, site: Site, activity: Activity): Promise<Launch> {
    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES || command.includes('\0')) {
      throw new Error('The command is too long or holds a NUL. Write it to a file and run that.');
    }
    if (!existsSync(site.root)) throw new Error('The worktree is missing, so nothing was run.');
    mkdirSync(site.tempDir, { recursive: true, mode: 0o700 });

    const argv = ['bash', '-c', command];
    const cwd = site.root;
    const downloads = access ? downloadEnvironment(this.#options.cacheDir) : {};
    const env = { ...commandEnvironment(site), ...downloads };

    const sandbox = access === 'host' ? undefined : await this.#probe();
    if (!sandbox) {
      const PATH = commandPath(site, this.#options.repository.root, false).join(delimiter);
      return { argv, cwd, env: { ...env, PATH } };
    }

    const enter = access ? [] : ((await activity.loopback)?.enter() ?? []);
    const offline = enter.length > 0 ? 'inherited' : 'none';
    const contained = sandbox.wrap(argv, site, { network: access ? 'host' : offline });

    // With no network, npm would retry for over a minute before it says so.
    const retries: Environment = access ? {} : { npm_config_fetch_retries: '0' };

    return { argv: [...enter, ...contained], cwd, env: { ...env, ...retries } };
  }
}

/** Waits for a place, or until `signal` aborts. Returns what gives the place back. */
function acquire(semaphore: Semaphore, signal: AbortSignal): Promise<() => void> {
  return new Promise((resolve) => {
    const giveUp = () => resolve(() => {});
    if (signal.aborted) return giveUp();

    signal.addEventListener('abort', giveUp);
    void semaphore.acquire().then(([, release]) => {
      signal.removeEventListener('abort', giveUp);
      if (signal.aborted) release();
      else resolve(release);
    });
  });
}
