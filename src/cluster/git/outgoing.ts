import { UsageError } from '../../../machines/shared/errors.ts';
import { headline, listOf } from '../../../machines/shared/text.ts';
import { AS_CHANGES, changesIn } from '../../workspace/git/changes.ts';
import { emptyTree } from '../../workspace/git/commits.ts';
import { spawnGit } from '../../workspace/git/run.ts';
import { Leaks } from '../../workspace/leaks.ts';
import { MASK, type Secrets } from '../../workspace/secrets.ts';
import type { Remote } from './remote.ts';

interface Commit {
  id: string;
  parents: string[];
  message: string;
}

/** A task's commit was searched for secrets on the host that made it. */
const NOT_OF_A_TASK = ['--invert-grep', '--grep=^Partitur-Task: '];

const ABSENT = { mode: '000000', id: '' };

/** The user's own commits that a push takes along. None may bring a masked value to the remote. */
export class Outgoing {
  readonly #remote: Remote;
  readonly #secrets: () => Secrets;
  /** Commits that are on the remote, or may go there, with all their history. */
  readonly #cleared: string[];
  #first: string | undefined;
  #latest: string | undefined;

  constructor(remote: Remote, secrets: () => Secrets, known: string[]) {
    this.#remote = remote;
    this.#secrets = secrets;
    this.#cleared = known;
  }

  /** Returns the subjects of those that `commit` would bring, or throws if one has a secret. */
  async clear(commit: string): Promise<string[]> {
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
    this.#latest = commit;
    return commits.map(({ message }) => headline(message.split('\n', 1).join(''), 60));
  }

  async #newUpTo(commit: string): Promise<Commit[]> {
    const { stdout } = await spawnGit(
      this.#remote.repository.root,
      [
        ...['rev-list', '--no-commit-header', '--format=%x00%H %P%n%B', ...NOT_OF_A_TASK],
        ...['--ignore-missing', '--stdin', '--not', this.#remote.trackingRefs],
      ],
      {
        input: [commit, ...this.#cleared.concat(this.#latest ?? []).map((id) => `^${id}`)].join(
          '\n',
        ),
      },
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
    const { stdout } = await spawnGit(repository.root, diff, { input: input.join('') });
    let changes = changesIn(stdout).map((change) => ({ ...change, before: ABSENT }));

    // A value is no secret from a remote that has it in a commit which these build on.
    const ids = new Set(commits.map(({ id }) => id));
    const parents = commits.flatMap((commit) => commit.parents).filter((id) => !ids.has(id));
    const holders = new Set([...parents, this.#first ?? (await emptyTree(repository))]);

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
