import { execFile } from 'node:child_process';
import { inherited } from '../../workspace/environment.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { GitError, gitArgv, gitEnvironment } from '../../workspace/git/run.ts';

const TIMEOUT_MS = 10 * 60_000;
const FETCH_TRIES = 3;

/** How this host's git reaches servers. Commands in worktrees get none of it. */
const TRANSPORT = [/^GIT_(SSH\w*|SSL_\w+|ASKPASS|PROXY_\w+)$/, /^(https?|all|no)_proxy$/i];

const FETCH = [
  ...['fetch', '--quiet', '--no-tags', '--no-prune', '--refmap='],
  ...['--no-recurse-submodules', '--no-write-fetch-head'],
];
/** The user's settings must not add tags, or the branches of submodules. */
const PUSH = [
  ...['push', '--quiet', '--atomic', '--no-signed'],
  ...['--no-follow-tags', '--recurse-submodules=no'],
];

const withoutCredentials = (text: string) => text.replace(/(?<=:\/\/)[^\s/]*@/g, '');

export interface Push {
  ref: string;
  /** With '', the ref is deleted. */
  to: string;
  /** Where the ref must be, with '' for nowhere. By default it only moves forward. */
  from?: string | 'anywhere';
}

/** The git remote that all hosts share, as one clone reaches it. */
export class Remote {
  readonly repository: Repository;
  readonly #name: string;
  readonly #timeoutMs: number;

  constructor(repository: Repository, name: string, timeoutMs = TIMEOUT_MS) {
    this.repository = repository;
    this.#name = name;
    this.#timeoutMs = timeoutMs;
  }

  /** Its name or URL, for a person to read. */
  get label(): string {
    return withoutCredentials(this.#name);
  }

  /** Selects, among revisions, the remote's branches as this clone last saw them. */
  get trackingRefs(): string {
    return `--remotes=${this.label}`;
  }

  /** The remote's refs that match a pattern. */
  async list(...patterns: string[]): Promise<{ commit: string; ref: string }[]> {
    const listing = await this.#git(['ls-remote', '--refs', this.#name, ...patterns]);

    return [...listing.matchAll(/^(\w+)\t(.+)$/gm)].map(([, commit = '', ref = '']) => ({
      commit,
      ref,
    }));
  }

  /** Makes a ref here, or all that match a `*`, what it is there. False if it is not there. */
  async fetch(ref: string, { into = ref, force = true } = {}): Promise<boolean> {
    for (let tries = 1; ; tries++) {
      try {
        await this.#git([...FETCH, this.#name, `${force ? '+' : ''}${ref}:${into}`]);
        return true;
      } catch (error) {
        if (/couldn't find remote ref/.test(String(error))) return false;

        // Another fetch into this clone may have been moving the same ref.
        if (tries === FETCH_TRIES || !/cannot lock ref/.test(String(error))) throw error;
      }
    }
  }

  /** Moves refs there, all or none. */
  async push(pushes: Push[]): Promise<void> {
    const conditions = pushes
      .filter(({ from }) => from !== undefined && from !== 'anywhere')
      .map(({ ref, from }) => `--force-with-lease=${ref}:${from}`);
    const specs = pushes.map(
      ({ ref, to, from }) => `${from === 'anywhere' ? '+' : ''}${to}:${ref}`,
    );

    await this.#git([...PUSH, ...conditions, this.#name, ...specs]);
  }

  /** Goes through a push as far as it can without sending or changing anything. */
  async tryPush(): Promise<void> {
    await this.#git([...PUSH, '--dry-run', this.#name, ':refs/partitur/probe']);
  }

  #git(args: string[]): Promise<string> {
    const [program = 'git', ...rest] = gitArgv(args, ['advice.pushUpdateRejected=false']);
    const options = {
      cwd: this.repository.root,
      env: { ...inherited(TRANSPORT), ...gitEnvironment() },
      timeout: this.#timeoutMs,
      maxBuffer: Number.POSITIVE_INFINITY,
    };

    return new Promise((resolve, reject) => {
      execFile(program, rest, options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout);

        const cause = withoutCredentials(stderr.trim()) || 'it was refused or cut off';
        reject(new GitError(`git ${args[0]} failed on the remote in PARTITUR_REMOTE: ${cause}`));
      });
    });
  }
}
