import { Mutex } from 'async-mutex';
import { BlockedError } from '../../machines/shared/errors.ts';
import { Checkout, type CheckoutContext } from './checkout.ts';
import { treeOf } from './git/commits.ts';
import { lackOfRoom } from './git/room.ts';
import { CHECK_SLOT } from './layout.ts';
import { isPlainInstall } from './set-up/plain-install.ts';
import { adviceAt, verdictOnSetup } from './set-up-failure.ts';
import type { CheckResult, Setup } from './workspace.ts';

/** What a shell exits with when a command is not executable, or not found. */
const CANNOT_START = [126, 127];

/** Runs checks, one at a time, in a checkout that keeps nothing between them but set-up's output. */
export class CheckRunner {
  readonly #context: CheckoutContext;
  readonly #timeoutMs: number;
  readonly #checkout: Checkout;
  readonly #queue = new Mutex();
  readonly #verdicts = new Map<string, CheckResult>();
  #prepared: string | undefined;

  constructor(context: CheckoutContext, timeoutMs: number) {
    this.#context = context;
    this.#timeoutMs = timeoutMs;
    this.#checkout = new Checkout(context, CHECK_SLOT);
  }

  check(
    commit: string,
    commands: string[],
    setup: Setup | null,
    signal: AbortSignal,
  ): Promise<CheckResult[]> {
    return this.#queue.runExclusive(async () => {
      if (commands.length === 0) return [];

      const tree = await treeOf(this.#context.repository, commit);
      const results: CheckResult[] = [];
      let failure: CheckResult | null = null;

      for (const command of commands) {
        const key = JSON.stringify([tree, command, setup?.command, this.#context.grants()]);
        const known = this.#verdicts.get(key);
        if (!known) failure ??= await this.#prepareOrFail(commit, setup, signal);

        results.push(known ?? failure ?? (await this.#run(key, commit, command, signal)));
      }
      return results;
    });
  }

  async warm(commit: string, setup: Setup | null, signal: AbortSignal): Promise<void> {
    if (this.#queue.isLocked()) return;

    await this.#queue.runExclusive(() => this.#prepare(commit, setup, signal));
  }

  settled(): Promise<void> {
    return this.#queue.waitForUnlock();
  }

  async #prepare(commit: string, setup: Setup | null, signal: AbortSignal) {
    signal.throwIfAborted();

    // A check of one commit must not pass on the build of another.
    const isStale = setup && commit !== this.#prepared;
    if (isStale && !(await isPlainInstall(this.#context.repository, commit, setup)))
      this.#checkout.dropInstall();
    this.#prepared = commit;

    return this.#checkout.prepare(commit, 'remove', setup, signal);
  }

  async #prepareOrFail(commit: string, setup: Setup | null, signal: AbortSignal) {
    const result = await this.#prepare(commit, setup, signal);
    if (!result || !setup) return null;

    return verdictOnSetup(
      this.#context,
      { checkout: this.#checkout, commit, setup, result },
      signal,
    );
  }

  async #run(
    key: string,
    commit: string,
    command: string,
    signal: AbortSignal,
  ): Promise<CheckResult> {
    const { shell, base } = this.#context;
    const checkout = this.#checkout;
    const timeoutMs = this.#timeoutMs;

    const { code, output, timedOut } = await shell
      .run({ command, checkout, timeoutMs, signal })
      .finally(() => shell.killAll(checkout));
    // An interrupted check has no verdict, and must not be taken for a red one.
    signal.throwIfAborted();

    if (timedOut) {
      const note = `The check did not finish within ${timeoutMs / 1000} s and was stopped.`;
      return { passed: false, cannotRun: false, output: `${output}\n${note}` };
    }

    const lack = code !== 0 && lackOfRoom(checkout.root);
    if (lack) throw new BlockedError(lack, { code: 'DISK_FULL' });

    const cannotRun = code !== null && CANNOT_START.includes(code);
    const cause = cannotRun ? `The check \`${command.replaceAll('\n', ' ')}\` cannot run.\n` : '';
    const result: CheckResult = { passed: code === 0, cannotRun, output: cause + output };
    if (code !== 0 && commit === base) {
      result.advice = await adviceAt(this.#context, checkout, {
        kind: 'check',
        command,
        output,
        commit,
        isOpen: false,
      });
    }
    if (code !== null && !cannotRun) this.#verdicts.set(key, result);
    return result;
  }
}
