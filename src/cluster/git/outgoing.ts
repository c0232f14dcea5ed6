import { UsageError } from '../../../machines/shared/errors.ts';
import { listOf } from '../../../machines/shared/text.ts';
import { emptyTree } from '../../workspace/git/commits.ts';
import { runRef } from '../../workspace/git/refs.ts';
import { type Commit, outgoingCommits, secretsIn } from '../../workspace/outgoing.ts';
import { refsUnder } from '../../workspace/run-removal.ts';
import type { Secrets } from '../../workspace/secrets.ts';
import type { Remote } from './remote.ts';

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
    const { repository, trackingRefs } = this.#remote;
    const commits = await outgoingCommits(repository, commit, this.#cleared, trackingRefs);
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

  async #secretsIn(commits: Commit[]): Promise<string[]> {
    const { repository } = this.#remote;
    const secrets = this.#secrets();
    if (secrets.isEmpty) return [];

    // A worker that did not know a value may have pushed it in a task's work.
    const tasks = await refsUnder(repository, runRef(this.#run, 'tasks/'));
    const first = this.#first ?? (await emptyTree(repository));
    return secretsIn(repository, secrets, commits, [first, ...tasks.map(({ commit }) => commit)]);
  }
}
