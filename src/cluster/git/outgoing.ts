import { UsageError } from '../../../machines/shared/errors.ts';
import { listOf } from '../../../machines/shared/text.ts';
import { AS_CHANGES, changesIn } from '../../workspace/git/changes.ts';
import { emptyTree } from '../../workspace/git/commits.ts';
import { runRef } from '../../workspace/git/refs.ts';
import { gitArgv, spawnArgv, spawnGit } from '../../workspace/git/run.ts';
import { Leaks } from '../../workspace/leaks.ts';
import { refsUnder } from '../../workspace/run-removal.ts';
import { MASK, type Secrets } from '../../workspace/secrets.ts';
import type { Remote } from './remote.ts';

export interface Commit {
  id: string;
  parents: string[];
  message: string;
}

const ABSENT = { mode: '000000', id: '' };

/**
 * The commits that a push takes along. None may bring a masked value to the remote, whatever its
 * message says: a task's commit that the user has amended is still marked as the task's.
 */
export class Outgoing {
  readonly #remote: Remote;
  readonly #run: string;
  readonly #secrets: () => Secrets;
  /** Commits that are on the remote, or may go there, with all their history. */
  readonly #cleared: string[];
  #first: string | undefined;

  constructor(remote: Remote, run: string, secrets: () => Secrets, known: string[]) {
    this.#remote = remote;
    this.#run = run;
    this.#secrets = secrets;
    this.#cleared = known;
  }

  /** Returns those that `commit` would bring, or throws if one has a secret. */
  async clear(commit: string): Promise<Commit[]> {
    const commits = await this.#newUpTo(commit);
    const places = commits.length > 0 ? await this.#secretsIn(commits) : [];

    if (places.length > 0) {
      throw new UsageError(
        `The run would push commits of yours to the remote in PARTITUR_REMOTE, and they have a masked value in: ${listOf(places, 10)}. Take it out of them, or, if it belongs there, push them yourself and fetch.`,
        { code: 'CLUSTER' },
      );
    }

    if (commits.length > 0) this.#cleared.push(commit);
    this.#first ??= commit;
    return commits;
  }

  async #newUpTo(commit: string): Promise<Commit[]> {
    const { stdout } = await spawnGit(
      this.#remote.repository.root,
      [
        ...['rev-list', '--no-commit-header', '--format=%x00%H %P%n%B'],
        ...['--ignore-missing', '--stdin', '--not', this.#remote.trackingRefs],
      ],
      { input: [commit, ...this.#cleared.map((id) => `^${id}`)].join('\n') },
    );

    return stdout
      .split('\0')
      .slice(1)
      .map((text) => {
        const [header = '', ...lines] = text.split('\n');
        const [id = '', ...parents] = header.trim().split(' ');
        return { id, parents, message: lines.join('\n') };
      });
  }

  /** A value that a later commit removes would still be pushed, so each commit counts. */
  async #secretsIn(commits: Commit[]): Promise<string[]> {
    const { repository } = this.#remote;
    const secrets = this.#secrets();
    if (secrets.isEmpty) return [];

    const isSecret = (value: string) => value !== MASK;
    const diff = ['diff-tree', '--stdin', '-r', '--root', '--no-commit-id', ...AS_CHANGES];
    const input = commits.map(({ id, parents }) => `${[id, ...parents.slice(0, 1)].join(' ')}\n`);
    const asRaw = { input: input.join(''), encoding: 'latin1' } as const;
    const { stdout } = await spawnArgv(repository.root, gitArgv(diff), asRaw);
    let changes = changesIn(stdout).map((change) => ({ ...change, before: ABSENT }));

    // A value is no secret from a remote that has it in a commit which these build on, or in
    // a task's work, which a worker that did not know the value has pushed.
    const ids = new Set(commits.map(({ id }) => id));
    const parents = commits.flatMap((commit) => commit.parents).filter((id) => !ids.has(id));
    const tasks = await refsUnder(repository, runRef(this.#run, 'tasks/'));
    const first = this.#first ?? (await emptyTree(repository));
    const holders = new Set([...parents, first, ...tasks.map(({ commit }) => commit)]);

    for (const holder of holders) {
      const leaks = await new Leaks(repository, secrets).among(changes, holder, repository.root);
      changes = leaks
        .filter(({ values }) => [...values].some(isSecret))
        .map(({ change }) => ({ ...change, before: ABSENT }));
      if (changes.length === 0) break;
    }

    return [
      ...new Set(changes.map(({ path }) => secrets.mask(path))),
      ...commits
        .filter(({ message }) => secrets.valuesIn(message).some(isSecret))
        .map(({ id }) => `the message of ${id.slice(0, 8)}`),
    ];
  }
}
