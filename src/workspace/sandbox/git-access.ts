import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { BlockedError } from '../../../machines/shared/errors.ts';
import { isWithin, unlessMissing } from '../../store/disk.ts';
import type { Environment } from '../environment.ts';
import type { GitFolder } from '../git/command-git.ts';
import { configText, filterNames, type GitSetting } from '../git/config.ts';
import { withoutCredentials } from '../git/credentials.ts';
import type { Repository } from '../git/repository.ts';
import { borrowedBy, linesOf, linkedStores } from '../git/stores.ts';
import type { Layout } from '../layout.ts';
import { canMount, closed, type PathAccess, readOnly, writable } from './backend.ts';
import { spellings } from './mounts.ts';
import { isSystem } from './system.ts';

/** The user's files that decide what a commit holds, by setting and by default name. */
const USER_FILES = { 'core.excludesfile': 'ignore', 'core.attributesfile': 'attributes' };

/** What tests that make repositories rely on, and what decides a file's bytes. */
const GLOBAL_SETTINGS =
  /^(user\.(name|email)|init\.defaultbranch|protocol\.file\.allow|filter\..*)$/;

/** These filters run no script from the worktree. */
const SELF_CONTAINED = /^(lfs|git-crypt(-.*)?)$/;

/** What git needs in the sandbox in order to behave as it does for the user. */
export class GitAccess {
  /** Stands in for `~/.gitconfig`. */
  readonly globalConfig: string;
  readonly #repository: Repository;
  readonly #layout: Layout;
  readonly #userFiles: PathAccess[];
  readonly #filters: string[];

  constructor(repository: Repository, layout: Layout, settings: GitSetting[]) {
    const files = userFiles(repository.root, settings);
    const global = settings.filter(({ isLocal, name }) => !isLocal && GLOBAL_SETTINGS.test(name));

    this.globalConfig = configText([...global, ...files]);
    this.#repository = repository;
    this.#layout = layout;
    this.#userFiles = files
      .filter(({ value }) => !isSystem(value))
      .map(({ value }) => readOnly(value));
    this.#filters = filterNames(settings);
  }

  /** A command borrows objects and filters' state, and sees nothing else of the user's `.git`. */
  forCommands(): PathAccess[] {
    const stores = linkedStores(this.#layout.links).flatMap((link) => [
      ...['objects', ...this.#filters].map((part) => join(link, part)),
      ...borrowedBy(link).flatMap(spellings),
    ]);
    // A mount takes the place of a link. Without one, the link itself has to be there.
    const links = canMount() ? [] : [this.#layout.links];
    return [...this.#userFiles, ...[...links, ...stores].filter(fs.existsSync).map(readOnly)];
  }

  forRuntime(): { paths: PathAccess[]; variables: Environment } {
    const { commonDir } = this.#repository;
    const source = this.#copyOf('gitconfig-global', this.globalConfig);
    const global = canMount() ? join(homedir(), '.gitconfig') : source;

    const paths: PathAccess[] = [
      ...this.forCommands(),
      ...[commonDir, ...borrowedBy(commonDir)].flatMap(spellings).map(readOnly),
      ...checkoutsWithin(commonDir).map(closed),
      { path: global, access: 'read', source },
      ...this.#withoutCredentials(join(commonDir, 'config')),
    ];
    return { paths, variables: { GIT_CONFIG_GLOBAL: global } };
  }

  /** Git runs filters, and a filter may run a script that an agent has edited. */
  #withoutCredentials(path: string): PathAccess[] {
    const config = fs.readFileSync(path, 'utf8');
    const safe = withoutCredentials(config);
    if (safe === config) return [];
    if (canMount()) return [{ path, access: 'read', source: this.#copyOf('gitconfig', safe) }];

    const filter = this.#filters.find((name) => !SELF_CONTAINED.test(name));
    if (!filter) return [];

    throw new BlockedError(
      `${path} holds a password or token, and this sandbox cannot hide it from the git filter "${filter}", which may run code that agents edit. Move it to a credential helper.`,
      { code: 'ENVIRONMENT' },
    );
  }

  #copyOf(name: string, text: string): string {
    const copy = join(this.#layout.cache, name);
    if (unlessMissing(() => fs.readFileSync(copy, 'utf8')) !== text) {
      fs.mkdirSync(this.#layout.cache, { recursive: true, mode: 0o700 });
      fs.writeFileSync(copy, text, { mode: 0o600 });
    }
    return copy;
  }
}

/** A worktree's `.git` folders. Git on the host uses the real ones, so no command may write to those. */
export function gitFolderAccess(
  folders: GitFolder[],
  root: string,
  isSetup = false,
): { paths: PathAccess[]; variables: Environment } {
  if (canMount()) {
    const paths = folders.map(
      ({ path, copy }): PathAccess => ({ path: join(root, path), access: 'write', source: copy }),
    );
    return { paths, variables: {} };
  }

  const paths = folders.map(({ path }) => readOnly(join(root, path)));
  const copy = isSetup && folders[0]?.copy;
  // Install scripts often set `core.hooksPath`. Only `git config` heeds this variable.
  return copy
    ? { paths: [...paths, writable(copy)], variables: { GIT_CONFIG: join(copy, 'config') } }
    : { paths, variables: {} };
}

function userFiles(root: string, settings: GitSetting[]): { name: string; value: string }[] {
  const folder = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git');

  return Object.entries(USER_FILES)
    .map(([name, file]) => {
      const given = settings.findLast((setting) => setting.name === name)?.value;
      const path = given?.replace(/^~(?=\/)/, homedir()) ?? join(folder, file);
      return { name, value: resolve(root, path) };
    })
    .filter(({ value }) => unlessMissing(() => fs.statSync(value).isFile()));
}

/** People who clone with `--bare` often keep their checkouts in the repository's own folder. */
function checkoutsWithin(commonDir: string): string[] {
  const notes = join(commonDir, 'worktrees');

  return (unlessMissing(() => fs.readdirSync(notes)) ?? [])
    .flatMap((name) => linesOf(join(notes, name, 'gitdir')).map((to) => resolve(notes, name, to)))
    .filter((pointer) => isWithin(commonDir, pointer) && fs.existsSync(pointer))
    .map((pointer) => dirname(pointer));
}
