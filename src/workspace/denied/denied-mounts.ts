import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { listOf } from '../../../machines/shared/text.ts';
import { type DeniedPaths, deniedPaths, pathRules, splitGlob } from '../../policy/paths.ts';
import { isWithin } from '../../store/disk.ts';
import { digestOf } from '../digest.ts';
import type { GitFolder } from '../git/command-git.ts';
import { fields, spawnGit } from '../git/run.ts';
import { borrowedBy } from '../git/stores.ts';
import type { Includes } from '../includes.ts';
import type { Layout } from '../layout.ts';
import { unlockTree } from '../remove-tree.ts';
import { canMount, type PathAccess, type PathChange } from '../sandbox/backend.ts';
import type { CheckoutHandle } from '../sandbox/checkout-handle.ts';
import { spellings } from '../sandbox/mounts.ts';
import { isSystem } from '../sandbox/system.ts';
import { byWholeFolders, type DeniedEntry, deniedEntries, realPathOf } from './entries.ts';
import { ReadableObjects } from './objects.ts';
import { assertReadsNoDependency, sparedIn } from './spared.ts';

/** Bubblewrap takes 9,000 arguments, and its start grows with the square of its mounts. */
const MAX_ENTRIES = 1_000;
/** Up to here, mounts add little to a command's time. */
const FEW_ENTRIES = 100;

/** A comment in most formats, so that a tool that loads the file goes on. An empty one would mislead. */
const NOTE = "# The user's rules hide this from agents.\n";
const NOTE_FILE = 'HIDDEN_BY_A_RULE';

interface Survey {
  entries: DeniedEntry[];
  /** The folders of objects that give way to a copy, and with null, those that are left out. */
  stores: Map<string, string | null>;
}

/** Holds agents' commands to the user's `Read` and `Edit` rules, by what the sandbox shows them. */
export class DeniedMounts {
  readonly #layout: Layout;
  readonly #deny: () => string[];
  readonly #includes: Includes;
  readonly #objects = new Map<string, ReadableObjects>();
  /** For as long as a checkout has commands. They cannot move what is mounted. */
  readonly #surveys = new WeakMap<GitFolder[], { rules: string; survey: Promise<Survey> }>();
  readonly #borrowed = new WeakMap<GitFolder[], string[]>();

  constructor(layout: Layout, deny: () => string[], includes: Includes) {
    this.#layout = layout;
    this.#deny = deny;
    this.#includes = includes;
  }

  /** Tells git that the hidden files have not changed. No command may have used these folders. */
  async prepare(gitFolders: GitFolder[]): Promise<void> {
    const denied = await deniedPaths(this.#deny());
    if (!denied.hidesSome) return;

    for (const folder of gitFolders) {
      const index = join(folder.copy, 'index');
      fs.appendFileSync(join(folder.copy, 'info/exclude'), `\n${NOTE_FILE}\n`);
      if (!fs.existsSync(index)) continue;

      // With an empty folder for its files, git runs no filter that an agent could have edited.
      const empty = join(folder.copy, 'hooks');
      const git = (args: string[], input?: string) =>
        spawnGit(empty, [`--git-dir=${folder.copy}`, `--work-tree=${empty}`, ...args], { input });
      const hidden = fields((await git(['ls-files', '-z'])).stdout).filter(
        hiddenIn(folder, denied),
      );
      if (hidden.length === 0) continue;

      // Git compares the index's own time with those of the files.
      const { atime, mtime } = fs.statSync(index);
      await git(['update-index', '-z', '--skip-worktree', '--stdin'], `${hidden.join('\0')}\0`);
      fs.utimesSync(index, atime, mtime);
    }
  }

  /** Set-up may have made files that a rule covers. */
  forget(gitFolders: GitFolder[]): void {
    this.#surveys.delete(gitFolders);
  }

  /** The copies of objects that these folders now borrow from, and so every command must see. */
  copiesFor(gitFolders: GitFolder[]): string[] {
    return this.#borrowed.get(gitFolders) ?? [];
  }

  async forCommand(
    command: string,
    checkout: CheckoutHandle,
    gitFolders: GitFolder[],
  ): Promise<PathChange | undefined> {
    const deny = this.#deny();
    if (pathRules(deny).length === 0) return undefined;
    await assertReadsNoDependency(command, await deniedPaths(deny));

    const [rules, known] = [JSON.stringify(deny), this.#surveys.get(gitFolders)];
    const survey = known?.rules === rules ? known.survey : this.#survey(checkout, gitFolders);
    this.#surveys.set(gitFolders, { rules, survey });
    survey.catch(() => this.forget(gitFolders));

    const { entries, stores } = await survey;
    const [ofHome, ofSystem] = await Promise.all([
      deniedPaths(deny, 'home'),
      deniedPaths(deny, 'system'),
    ]);

    return (paths, root) => {
      const isShown = (path: string) =>
        !isWithin(root, path) &&
        (isSystem(path) ||
          paths.some((one) => one.access === 'read' && !one.source && isWithin(one.path, path)));
      const outside = [
        ...hiddenOutside(homedir(), ofHome, isShown),
        ...hiddenOutside('/', ofSystem, isShown),
      ];

      const inside = entries
        .filter(({ path }) => realPathOf(path) === path)
        .map((entry) => ({ ...entry, target: join(root, relative(checkout.root, entry.path)) }));
      const covers = [...inside, ...outside.map((entry) => ({ ...entry, target: entry.path }))];

      const hidden = new Set(covers.filter(({ isHidden }) => isHidden).map(({ target }) => target));
      const liesInHidden = (path: string): boolean =>
        path !== '/' && (hidden.has(dirname(path)) || liesInHidden(dirname(path)));

      return [
        ...paths.flatMap((one): PathAccess[] => {
          const copy = stores.get(one.path);
          return copy === undefined ? [one] : copy ? [{ ...one, source: copy }] : [];
        }),
        ...covers
          .filter(({ isHidden, target }) => isHidden || !hidden.has(target))
          .map(
            ({ path, isHidden, target }): PathAccess =>
              isHidden
                ? { path: target, access: 'none', source: this.#standIn(path) }
                : { path: target, access: 'read', source: path },
          ),
      ].filter(({ path }) => !liesInHidden(path));
    };
  }

  async #survey(checkout: CheckoutHandle, gitFolders: GitFolder[]): Promise<Survey> {
    const denied = await deniedPaths(this.#deny());
    const entries = fewer(checkout.root, await this.#entriesOf(checkout, denied));
    if (entries.length > MAX_ENTRIES) {
      const rules = listOf(
        denied.rules.map(({ text }) => text),
        5,
      );
      throw new Error(
        `Not run: the user's rules (${rules}) cover ${entries.length} separate paths, and the sandbox can hold ${MAX_ENTRIES}. Work without commands, or report that the rules should name whole folders.`,
      );
    }

    const stores: Survey['stores'] = new Map();
    for (const folder of denied.hidesSome ? gitFolders : []) {
      const { store } = folder;
      const key = digestOf(store, ...denied.rules.map(({ text }) => text));
      const objects =
        this.#objects.get(key) ??
        new ReadableObjects(join(this.#layout.cache, `objects-${key}`), hiddenIn(folder, denied));
      this.#objects.set(key, objects);

      const copy = await objects.update(folder);
      if (!copy) continue;

      for (const path of [join(store, 'objects'), ...borrowedBy(store).flatMap(spellings)]) {
        stores.set(path, canMount() ? copy : null);
      }
      if (!canMount()) this.#borrowFrom(copy, join(checkout.root, folder.path), gitFolders);
      stores.set(join(store, 'lfs'), null);
    }
    return { entries, stores };
  }

  /** No mount can put the copy in the place of the user's objects, so git is sent to it. */
  #borrowFrom(copy: string, gitDir: string, gitFolders: GitFolder[]): void {
    fs.writeFileSync(join(gitDir, 'objects/info/alternates'), `${copy}\n`);
    this.#borrowed.set(gitFolders, [...new Set([...this.copiesFor(gitFolders), copy])]);
  }

  async #entriesOf(
    { root, worktree }: CheckoutHandle,
    denied: DeniedPaths,
  ): Promise<DeniedEntry[]> {
    const spared = worktree && (await sparedIn(worktree, denied, this.#includes.paths));
    const look = () =>
      deniedEntries(root, denied, { spared }).filter(
        ({ path }) => path !== root && isWithin(root, path),
      );

    try {
      return look();
    } catch {
      // A command may have locked a folder, and could unlock it again.
      await unlockTree(root);
      return look();
    }
  }

  #standIn(path: string): string {
    const folder = join(this.#layout.cache, 'hidden');
    const file = join(folder, NOTE_FILE);
    if (!fs.existsSync(file)) {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      fs.writeFileSync(file, NOTE);
    }
    return fs.statSync(path).isDirectory() ? folder : file;
  }
}

/** Nothing hidden is given up. What is only read-only may be, since the hand-in undoes a change to it. */
function fewer(root: string, entries: DeniedEntry[]): DeniedEntry[] {
  const joined = entries.length > FEW_ENTRIES ? byWholeFolders(root, entries) : entries;
  if (joined.length <= FEW_ENTRIES) return joined;

  const isFolder = (path: string) => Number(fs.statSync(path).isDirectory());
  const hidden = joined.filter(({ isHidden }) => isHidden);
  const readOnly = joined
    .filter(({ isHidden }) => !isHidden)
    .sort((a, b) => isFolder(b.path) - isFolder(a.path) || a.path.length - b.path.length);
  return [...hidden, ...readOnly.slice(0, Math.max(0, FEW_ENTRIES - hidden.length))];
}

function hiddenIn({ path }: GitFolder, denied: DeniedPaths): (name: string) => boolean {
  const prefix = path.slice(0, -'.git'.length);
  return (name) => denied.ruleAgainst('read', prefix + name) !== undefined;
}

/** Outside the worktree a command sees only system folders and toolchains, and changes nothing. */
function hiddenOutside(from: string, denied: DeniedPaths, isShown: (path: string) => boolean) {
  const rules = denied.rules.filter(
    ({ scope, glob }) => scope === 'read' && isShown(join(from, ...splitGlob(glob)[0])),
  );
  return deniedEntries(from, denied, { rules, locked: 'skip' }).filter(
    ({ path, isHidden }) => isHidden && isShown(path),
  );
}
