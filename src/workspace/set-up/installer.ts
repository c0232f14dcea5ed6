import { Semaphore } from 'async-mutex';
import { BlockedError } from '../../../machines/shared/errors.ts';
import { judge } from '../../policy/judge.ts';
import { acquire } from '../acquire.ts';
import { lackOfRoom } from '../disk-space.ts';
import type { SetupReach } from '../network/network.ts';
import type { CheckoutHandle } from '../sandbox/checkout-handle.ts';
import { copyEnvironment } from '../sandbox/python.ts';
import type { CommandResult } from '../shell/report.ts';
import type { Shell } from '../shell/shell.ts';
import type { Grants, Setup } from '../workspace.ts';
import type { Downloads } from './downloads.ts';

const SETUP_TIMEOUT_MS = 30 * 60_000;

export interface InstallerOptions {
  shell: Shell;
  downloads: Downloads;
  grants: () => Grants;
  /** The user's own commit. */
  base: string | undefined;
  /** Sets up a new checkout of the base, and removes it again. */
  setUpBase(setup: Setup, signal: AbortSignal): Promise<unknown>;
}

/** Runs set-up commands, each with the network that it needs and no more. */
export class Installer {
  readonly #options: InstallerOptions;
  /** The first set-up goes alone, so that the others find its downloads. */
  readonly #first = new Semaphore(1);
  /** Hosts that a set-up did well without, such as those that count installs. */
  readonly #needless = new Set<string>();
  /** The commands that are known to install into the active Python environment. */
  readonly #writers = new Set<string>();

  constructor(options: InstallerOptions) {
    this.#options = options;
  }

  /**
   * `pristine` is given only for a checkout of the base that no agent has touched, and stands for
   * what it installs. Only there may a set-up have the open network, or add to the downloads.
   */
  async run(checkout: CheckoutHandle, setup: Setup, pristine: string | null, signal: AbortSignal) {
    const { shell, downloads, base } = this.#options;
    if (!(await shell.isSandboxed())) return this.#attempt(checkout, setup, 'open', signal);

    const release = await acquire(this.#first, signal);
    const isFirst = pristine !== null && !downloads.has(pristine);
    if (!isFirst) release();

    try {
      const reach = await this.#reachOf(setup, pristine !== null, signal);
      if (!checkout.home.exists) await downloads.copyTo(checkout.home.path);
      const result = await this.#install(checkout, setup, reach, signal);

      if (pristine && base && setup.network)
        downloads.noteEndpoints(setup.command, base, result.reached);
      if (result.code === 0) {
        for (const host of result.refused) this.#needless.add(host);
        if (isFirst) await downloads.save(checkout.home.path, pristine);
      }
      const isNeeded = (host: string) => !this.#needless.has(host) || result.output.includes(host);
      return { ...result, refused: result.refused.filter(isNeeded) };
    } finally {
      release();
    }
  }

  get doneWithout(): string[] {
    return [...this.#needless];
  }

  /** Whether a rule gives the command the open network, whatever agents have changed. */
  async isOpenByRule({ command, isNeverOpen }: Setup): Promise<boolean> {
    if (isNeverOpen) return false;

    const { allow, deny } = this.#options.grants();
    const operation = { tool: 'bash', command, access: 'network' } as const;
    const policy = { allow, deny, containment: 'sandboxed' } as const;
    return allow.length > 0 && (await judge(operation, policy)).verdict === 'allow';
  }

  async #reachOf(setup: Setup, isPristine: boolean, signal: AbortSignal): Promise<SetupReach> {
    const { downloads, base, setUpBase } = this.#options;
    if ((isPristine && setup.network) || (await this.isOpenByRule(setup))) return 'open';
    if (!setup.network || !base) return [];

    // After a resume with a new command, or on another host, the base has yet to show what it needs.
    if (!downloads.endpoints(setup.command, base)) await setUpBase(setup, signal);
    return downloads.endpoints(setup.command, base) ?? [];
  }

  /** An environment can be gigabytes, so it is copied only once set-up has failed without a copy. */
  async #install(checkout: CheckoutHandle, setup: Setup, reach: SetupReach, signal: AbortSignal) {
    const userRoot = await this.#options.shell.rootFor(checkout);
    if (this.#writers.has(setup.command)) await copyEnvironment(checkout, userRoot);

    const first = await this.#attempt(checkout, setup, reach, signal);
    if (first.code === 0 || first.timedOut || !(await copyEnvironment(checkout, userRoot)))
      return first;

    const second = await this.#attempt(checkout, setup, reach, signal);
    if (second.code === 0) this.#writers.add(setup.command);
    return { ...second, reached: [...first.reached, ...second.reached] };
  }

  async #attempt(
    checkout: CheckoutHandle,
    { command }: Setup,
    reach: SetupReach,
    signal: AbortSignal,
  ): Promise<CommandResult> {
    const { shell } = this.#options;
    const result = await shell
      .run({ command, checkout, reach, timeoutMs: SETUP_TIMEOUT_MS, signal })
      .finally(() => shell.killAll(checkout));
    signal.throwIfAborted();

    const lack = result.code !== 0 && lackOfRoom(checkout.root);
    if (lack) throw new BlockedError(lack, { code: 'DISK_FULL' });
    return result;
  }
}
