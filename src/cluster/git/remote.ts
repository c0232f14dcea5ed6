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
const PUSH = ['push', '--quiet', '--atomic', '--no-follow-tags', '--no-signed'];

export interface Push {
  ref: string;
  to: string;
  /** Where the ref must be, with '' for nowhere. By default it only moves forward. */
  from?: string | 'anywhere';
}

/** The git remote that all hosts share, as one clone reaches it. */
export class Remote {
  readonly repository: Repository;
  readonly #name: string;

  constructor(repository: Repository, name: string) {
    this.repository = repository;
    this.#name = name;
  }

  /** The names of the remote's refs that match a pattern. */
  async list(pattern: string): Promise<string[]> {
    const listing = await this.#git(['ls-remote', '--refs', this.#name, pattern]);
    return listing.match(/(?<=\t).+/g) ?? [];
  }

  /** Makes a ref here, or all that match a `*`, what it is there. False if it is not there. */
  async fetch(ref: string, { force = true } = {}): Promise<boolean> {
    for (let tries = 1; ; tries++) {
      try {
        await this.#git([...FETCH, this.#name, `${force ? '+' : ''}${ref}:${ref}`]);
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

  #git(args: string[]): Promise<string> {
    const [program = 'git', ...rest] = gitArgv(args, ['advice.pushUpdateRejected=false']);
    const options = {
      cwd: this.repository.root,
      env: { ...inherited(TRANSPORT), ...gitEnvironment() },
      timeout: TIMEOUT_MS,
      maxBuffer: Number.POSITIVE_INFINITY,
    };

    return new Promise((resolve, reject) => {
      execFile(program, rest, options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout);

        const cause =
          stderr.trim().replace(/(?<=:\/\/)[^\s/]*@/g, '') || 'it was refused or cut off';
        reject(new GitError(`git ${args[0]} failed on the remote in PARTITUR_REMOTE: ${cause}`));
      });
    });
  }
}
