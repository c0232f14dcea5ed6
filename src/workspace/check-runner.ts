import { existsSync } from 'node:fs';
import { Mutex } from 'async-mutex';
import { BlockedError } from '../../machines/shared/errors.ts';
import { Checkout, type CheckoutContext } from './checkout.ts';
import { lackOfRoom } from './disk-space.ts';
import { treeOf } from './git/commits.ts';
import { CHECK_SLOT } from './layout.ts';
import { isPlainInstall } from './set-up/plain-install.ts';
import { adviceAt, verdictOnSetup } from './set-up-failure.ts';
import { shorten } from './shell/shorten.ts';
import { readTestReport } from './test-report/index.ts';
import type { CheckOptions, CheckResult, Setup } from './workspace.ts';

/** What a shell exits with when a command is not executable, or not found. */
const CANNOT_START = [126, 127];

const DEFAULT_TIMEOUT_MS = 30 * 60_000;

/** Runs checks, one at a time, in a checkout that keeps nothing between them but set-up's output. */
export class CheckRunner {
  readonly #context: CheckoutContext;
  readonly #checkout: Checkout;
  readonly #queue = new Mutex();
  /** A red result may be a flake, so only green ones are kept. */
  readonly #passes = new Map<string, CheckResult>();
  #prepared: string | undefined;
  /** The commit and set-up of a checkout that was made from nothing, until a check has run there. */
  #unused: string | undefined;

  constructor(context: CheckoutContext) {
    this.#context = context;
    this.#checkout = new Checkout(context, CHECK_SLOT);
  }

  check(
    commit: string,
    commands: string[],
    setup: Setup | null,
    signal: AbortSignal,
    options: CheckOptions,
  ): Promise<CheckResult[]> {
    return this.#queue.runExclusive(async () => {
      if (commands.length === 0) return [];

      const tree = await treeOf(this.#context.repository, commit);
      const results: CheckResult[] = [];
      let failure: CheckResult | null = null;

      for (const command of commands) {
        const key = JSON.stringify([tree, command, setup?.command, this.#context.grants()]);
        const known = this.#passes.get(key);
        if (known && (known.fromScratch || !options.fromScratch)) {
          results.push(known);
          continue;
        }

        failure ??= await this.#prepareOrFail(commit, setup, signal, options);
        const fromScratch = this.#unused !== undefined || !this.#checkout.worktree.installed;
        const result: CheckResult = failure ?? {
          ...(await this.#run(commit, command, signal, options)),
          fromScratch,
        };

        // What hangs one command is likely to hang the next.
        if (result.timedOut) failure = result;
        if (result.passed) this.#passes.set(key, result);
        results.push(result);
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

  async #prepare(commit: string, setup: Setup | null, signal: AbortSignal, fromScratch = false) {
    signal.throwIfAborted();

    const wanted = JSON.stringify([commit, setup?.command]);
    if (this.#unused === wanted && existsSync(this.#checkout.root)) return null;
    this.#unused = undefined;
    if (fromScratch) await this.#checkout.remove();

    // A check of one commit must not pass on the build of another.
    const isStale = setup && commit !== this.#prepared;
    if (isStale && !(await isPlainInstall(this.#context.repository, commit, setup)))
      this.#checkout.dropInstall();
    this.#prepared = commit;

    const isNew = !existsSync(this.#checkout.root);
    const failure = await this.#checkout.prepare(commit, 'remove', setup, signal);
    if (isNew && !failure) this.#unused = wanted;
    return failure;
  }

  async #prepareOrFail(
    commit: string,
    setup: Setup | null,
    signal: AbortSignal,
    { fromScratch }: CheckOptions,
  ) {
    const result = await this.#prepare(commit, setup, signal, fromScratch);
    if (!result || !setup) return null;

    return verdictOnSetup(
      this.#context,
      { checkout: this.#checkout, commit, setup, result },
      signal,
    );
  }

  async #run(
    commit: string,
    command: string,
    signal: AbortSignal,
    { timeoutMs = DEFAULT_TIMEOUT_MS }: CheckOptions,
  ): Promise<CheckResult> {
    const { shell, base } = this.#context;
    const checkout = this.#checkout;
    const started = performance.now();
    this.#unused = undefined;

    const {
      code,
      output,
      whole = output,
      timedOut,
    } = await shell
      .run({ command, checkout, timeoutMs, signal })
      .finally(() => shell.killAll(checkout));
    // An interrupted check has no verdict, and must not be taken for a red one.
    signal.throwIfAborted();

    if (timedOut) {
      const note = `The check did not finish within ${timeoutMs / 1000} s and was stopped.`;
      const advice =
        commit === base ? `${note} If it needs longer, raise --check-timeout.` : undefined;
      return { passed: false, cannotRun: false, timedOut, output: `${output}\n${note}`, advice };
    }

    const lack = code !== 0 && lackOfRoom(checkout.root);
    if (lack) throw new BlockedError(lack, { code: 'DISK_FULL' });

    const cannotRun = code !== null && CANNOT_START.includes(code);
    const cause = cannotRun ? `The check \`${command.replaceAll('\n', ' ')}\` cannot run.\n` : '';
    const { tests, withoutPasses, stoppedEarly } = readTestReport(whole);
    const result: CheckResult = {
      passed: code === 0,
      cannotRun,
      output: cause + (code === 0 ? output : shorten(withoutPasses, 0)),
      tests,
      ms: Math.round(performance.now() - started),
      mayHaveSkippedSteps: code !== 0 && stoppedEarly,
    };
    if (code !== 0 && commit === base) {
      result.advice = await adviceAt(this.#context, checkout, {
        kind: 'check',
        command,
        output,
        commit,
        isOpen: false,
      });
    }
    return result;
  }
}
