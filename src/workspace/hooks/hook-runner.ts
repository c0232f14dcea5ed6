import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { Mutex } from 'async-mutex';
import { clip, shellQuoted } from '../../../machines/shared/text.ts';
import type { BareCheckout } from '../bare-checkout.ts';
import type { CheckoutContext } from '../checkout.ts';
import { readBytes } from '../files/disk.ts';
import { removeTree } from '../remove-tree.ts';
import { canMount, type PathAccess, type PathChange } from '../sandbox/backend.ts';
import type { HookCall, HookResult } from '../workspace.ts';
import { type BaseScripts, baseScriptsOf, writeScripts } from './base-scripts.ts';
import { outdatedScripts, swapIn } from './unmounted.ts';

/** Where a hook's input and output are in the sandbox. No command of an agent's has this mount. */
const EXCHANGE = '/run/partitur-hook';
const MAX_OUTPUT = 500_000;

/** Runs the user's hooks in a checkout, with their scripts as the base commit has them. */
export class HookRunner {
  readonly #context: CheckoutContext;
  readonly #scripts = new Map<string, BaseScripts>();
  readonly #turns = new WeakMap<BareCheckout, Mutex>();

  constructor(context: CheckoutContext) {
    this.#context = context;
  }

  /** One at a time in a checkout, or one could remove what another has mounted its scripts on. */
  run(call: HookCall, checkout: BareCheckout, signal: AbortSignal): Promise<HookResult> {
    const turn = this.#turns.get(checkout) ?? new Mutex();
    this.#turns.set(checkout, turn);
    return turn.runExclusive(() => this.#run(call, checkout, signal));
  }

  async #run(call: HookCall, checkout: BareCheckout, signal: AbortSignal): Promise<HookResult> {
    const { shell, includes, repository } = this.#context;
    const { base = this.#context.base ?? 'HEAD' } = call;
    const scripts = await this.#scriptsOf(call.command, base);
    const isSandboxed = await shell.isSandboxed();
    if (call.needsSandbox && !isSandboxed) throw new Error('No sandbox works on this machine.');
    const isMounted = isSandboxed && canMount();
    const outdated = isMounted
      ? []
      : await outdatedScripts(repository, checkout.worktree, scripts, base);

    const root = await shell.rootFor(checkout);
    fs.mkdirSync(checkout.privateDir, { recursive: true, mode: 0o700 });
    const folder = fs.mkdtempSync(join(checkout.privateDir, 'hook-'));
    // Bubblewrap makes what it mounts on, which would bring back a script that a task has deleted.
    const absent = scripts.places.filter((place) => !fs.existsSync(join(checkout.root, place)));
    const putBack: (() => void)[] = [];

    try {
      fs.writeFileSync(join(folder, 'input'), JSON.stringify(inputAt(root, call.input)));
      writeScripts(scripts, join(folder, 'base'));
      for (const path of outdated) {
        putBack.push(swapIn(join(folder, 'base', path), checkout.root, path));
      }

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
      for (const step of putBack) step();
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
