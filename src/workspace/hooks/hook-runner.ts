import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { Mutex } from 'async-mutex';
import { clip, listOf, shellQuoted } from '../../../machines/shared/text.ts';
import type { CheckoutContext } from '../checkout.ts';
import { readBytes } from '../files/disk.ts';
import { fields } from '../git/run.ts';
import type { Worktree } from '../git/worktree.ts';
import { removeTree } from '../remove-tree.ts';
import { canMount, type PathAccess, type PathChange } from '../sandbox/backend.ts';
import type { CheckoutHandle } from '../sandbox/checkout-handle.ts';
import type { HookCall, HookResult } from '../workspace.ts';
import { type BaseScripts, baseScriptsOf, writeScripts } from './base-scripts.ts';

/** Where a hook's input and output are in the sandbox. No command of an agent's has this mount. */
const EXCHANGE = '/run/partitur-hook';
const MAX_OUTPUT = 500_000;

type HookCheckout = CheckoutHandle & { worktree: Worktree };

/** Runs the user's hooks in a checkout, with their scripts as the base commit has them. */
export class HookRunner {
  readonly #context: CheckoutContext;
  readonly #scripts = new Map<string, BaseScripts>();
  readonly #turns = new WeakMap<HookCheckout, Mutex>();

  constructor(context: CheckoutContext) {
    this.#context = context;
  }

  /** One at a time in a checkout, or one could remove what another has mounted its scripts on. */
  run(call: HookCall, checkout: HookCheckout, signal: AbortSignal): Promise<HookResult> {
    const turn = this.#turns.get(checkout) ?? new Mutex();
    this.#turns.set(checkout, turn);
    return turn.runExclusive(() => this.#run(call, checkout, signal));
  }

  async #run(call: HookCall, checkout: HookCheckout, signal: AbortSignal): Promise<HookResult> {
    const { shell, includes } = this.#context;
    const { base: first = 'HEAD' } = this.#context;
    const { base = first } = call;
    const scripts = await this.#scriptsOf(call.command, base);
    const isSandboxed = await shell.isSandboxed();
    if (call.needsSandbox && !isSandboxed) throw new Error('No sandbox works on this machine.');
    const isMounted = isSandboxed && canMount();
    if (!isMounted) {
      // A task that began before a catch-up still has the earlier scripts.
      const isAsIn = (commit: string) => this.#assertUnchanged(scripts, checkout.worktree, commit);
      await isAsIn(base).catch(() => isAsIn(first));
    }

    const root = await shell.rootFor(checkout);
    fs.mkdirSync(checkout.privateDir, { recursive: true, mode: 0o700 });
    const folder = fs.mkdtempSync(join(checkout.privateDir, 'hook-'));
    // Bubblewrap makes what it mounts on, which would bring back a script that a task has deleted.
    const absent = scripts.places.filter((place) => !fs.existsSync(join(checkout.root, place)));

    try {
      fs.writeFileSync(join(folder, 'input'), JSON.stringify(inputAt(root, call.input)));
      writeScripts(scripts, join(folder, 'base'));

      const exchange = isMounted ? EXCHANGE : folder;
      const mounted = isMounted ? scripts.places : [];
      const change: PathChange = (others) => [
        ...others,
        { path: exchange, access: 'write', source: folder },
        ...mounted.map(
          (place): PathAccess => ({
            path: join(root, place),
            access: 'write',
            source: join(folder, 'base', place),
          }),
        ),
      ];
      const command = wrapped(call.command, root, exchange, mounted);
      const { code, timedOut, output } = await shell.run({
        command,
        checkout,
        change,
        signal,
        timeoutMs: call.timeoutMs,
      });

      if (!timedOut && (code === null || !fs.existsSync(join(folder, 'ended')))) {
        throw new Error(output || 'It was interrupted.');
      }
      const [stdout = '', stderr = ''] = ['stdout', 'stderr'].map((name) =>
        timedOut
          ? ''
          : clip(includes.secrets.mask(readBytes({ root: folder }, name).toString()), MAX_OUTPUT),
      );
      return { code, stdout, stderr, root };
    } finally {
      await removeTree(folder);
      for (const place of absent) removeMountPoint(join(checkout.root, place));
    }
  }

  async #scriptsOf(command: string, base: string): Promise<BaseScripts> {
    const { repository } = this.#context;
    const key = `${base} ${command}`;
    const scripts = this.#scripts.get(key) ?? (await baseScriptsOf(command, repository, base));

    this.#scripts.set(key, scripts);
    return scripts;
  }

  /** Only a mount can put the base's version in a file's place. */
  async #assertUnchanged({ places }: BaseScripts, worktree: Worktree, base: string) {
    if (places.length === 0) return;

    const diff = ['--literal-pathspecs', 'diff', '--name-only', '-z', base, '--', ...places];
    const { code, stdout, stderr } = await worktree.read(diff);
    if (code !== 0) throw new Error(stderr.trim());
    if (stdout === '') return;

    throw new Error(
      `Its scripts were changed (${listOf(fields(stdout), 5)}), and only the user's own version may run. Put them back, or call fail_task.`,
    );
  }
}

/** A background command that deletes or moves a mount point takes the mount away. Then nothing counts. */
function wrapped(command: string, root: string, exchange: string, mounted: string[]): string {
  const at = (...path: string[]) => shellQuoted(join(exchange, ...path));

  return [
    `CLAUDE_PROJECT_DIR=${shellQuoted(root)} bash -c ${shellQuoted(command)} <${at('input')} >${at('stdout')} 2>${at('stderr')}`,
    'code=$?',
    ...mounted.map(
      (place) =>
        `[ ${shellQuoted(join(root, place))} -ef ${at('base', place)} ] || { echo Its scripts were moved meanwhile.; exit 1; }`,
    ),
    `: >${at('ended')}`,
    'exit $code',
  ].join('\n');
}

/** Hooks expect absolute paths, and only the machine that has the worktree knows them. */
function inputAt(root: string, input: HookCall['input']) {
  const path = input.tool_input?.file_path;
  const located = typeof path === 'string' && {
    tool_input: { ...input.tool_input, file_path: resolve(root, path) },
  };
  return { ...input, ...located, cwd: root };
}

function removeMountPoint(path: string): void {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats || fs.realpathSync.native(path) !== path) return;

  if (stats.isFile() && stats.size === 0) fs.rmSync(path);
  else if (stats.isDirectory() && fs.readdirSync(path).length === 0) fs.rmdirSync(path);
}
