import { Mutex } from 'async-mutex';
import * as z from 'zod';
import { commitTree, emptyTree } from '../../workspace/git/commits.ts';
import { runRef } from '../../workspace/git/refs.ts';
import { spawnGit } from '../../workspace/git/run.ts';
import { ReplacedError } from '../replaced.ts';
import type { Push, Remote } from './remote.ts';

/** The owner's epoch, then a count within it. */
export const termSchema = z.tuple([z.int(), z.int()]);
export type Term = z.infer<typeof termSchema>;

export function compareTerms([epochA, countA]: Term, [epochB, countB]: Term): number {
  return epochA - epochB || countA - countB;
}

const claimSchema = z.object({ term: termSchema, holder: z.string().nullable() });
export type Claim = z.infer<typeof claimSchema>;

export const fenceRef = (run: string, name: string) => runRef(run, `fences/${name}`);

/**
 * The right to push something, kept on the remote itself, so that it holds against a process that
 * was frozen at any instant. It is a chain of empty commits, each of which names its writer's term.
 * Every push adds one, atomically, and the remote takes it only on top of the last.
 */
export class Fence {
  readonly #remote: Remote;
  readonly #ref: string;
  readonly #turn = new Mutex();
  #last: { commit: string; claim: Claim } | undefined;
  #tree: string | undefined;

  constructor(remote: Remote, run: string, name: string) {
    this.#remote = remote;
    this.#ref = fenceRef(run, name);
  }

  /** The latest claim, if any. It also fetches every commit that was pushed as `carrying`. */
  read(): Promise<Claim | undefined> {
    return this.#turn.runExclusive(async () => (await this.#refresh())?.claim);
  }

  /**
   * Pushes under `claim`, which shuts out all earlier terms, or throws a `ReplacedError` if there is
   * a later one. `carrying` are commits that need no ref of their own.
   */
  push(claim: Claim, pushes: Push[] = [], carrying: string[] = []): Promise<void> {
    const { repository } = this.#remote;

    return this.#turn.runExclusive(async () => {
      this.#tree ??= await emptyTree(repository);

      for (;;) {
        const last = this.#last;
        if (last && compareTerms(last.claim.term, claim.term) > 0) throw new ReplacedError();

        const parents = [...(last ? [last.commit] : []), ...carrying];
        const commit = await commitTree(repository, this.#tree, parents, JSON.stringify(claim));
        try {
          await this.#remote.push([{ ref: this.#ref, to: commit }, ...pushes]);
          this.#last = { commit, claim };
          return;
        } catch (error) {
          // If the chain has not moved, the fault lies elsewhere.
          if ((await this.#refresh())?.commit === last?.commit) throw error;
        }
      }
    });
  }

  async #refresh() {
    if (!(await this.#remote.fetch(this.#ref))) return this.#last;

    const args = ['for-each-ref', '--format=%(objectname)%00%(contents)', this.#ref];
    const { stdout } = await spawnGit(this.#remote.repository.root, args);
    const [commit = '', message = ''] = stdout.split('\0');

    this.#last = { commit, claim: claimSchema.parse(JSON.parse(message)) };
    return this.#last;
  }
}
