import { headline } from '../../../machines/shared/text.ts';
import { runRef } from '../../workspace/git/refs.ts';
import type { Commit } from '../../workspace/outgoing.ts';
import type { Secrets } from '../../workspace/secrets.ts';
import { type Claim, Fence, fenceRef } from './fence.ts';
import { Outgoing } from './outgoing.ts';
import type { Push, Remote } from './remote.ts';

/** The fence of the run's owner. It carries every commit that another host may need. */
export const OWNER = 'owner';

/** Where the remote keeps a run's branch. A forge shows no branch there, and starts no workflow. */
export const sharedRef = (run: string) => runRef(run, 'branch');

/** Where the branch began. The journal's base moves on with each catch-up. */
export const startRef = (run: string) => runRef(run, 'start');

const subjectOf = ({ message }: Commit) => headline(message.split('\n', 1).join(''), 60);

const isUsers = ({ parents, message }: Commit) =>
  parents.length < 2 && !/^Partitur-Task: /m.test(message);

/** The runs that have ever had an owner on this remote. */
export async function runsOn(remote: Remote): Promise<string[]> {
  const refs = await remote.list(fenceRef('*', OWNER));
  return refs.flatMap(({ ref }) => ref.split('/')[2] ?? []);
}

export interface PublisherOptions {
  remote: Remote;
  run: string;
  /** The last commit that no agent had a hand in. */
  base: string | undefined;
  secrets: () => Secrets;
  /** Hears the subjects of the user's commits that a catch-up adds to what is pushed. */
  onUnpushed(subjects: string[]): void;
}

/** All that a run's owner pushes goes through here. Only the latest owner can. */
export class Publisher {
  readonly #options: PublisherOptions;
  readonly #fence: Fence;
  readonly #published = new Map<string, Promise<void>>();
  #outgoing: { outgoing: Outgoing; unpushed: string[] } | undefined;
  #earlier: Claim | undefined;
  #epoch = 0;

  private constructor(options: PublisherOptions) {
    this.#options = options;
    this.#fence = new Fence(options.remote, options.run, OWNER);
  }

  /** Looks at the remote, and changes nothing there yet. */
  static async open(options: PublisherOptions): Promise<Publisher> {
    const publisher = new Publisher(options);
    publisher.#earlier = await publisher.#fence.read();
    return publisher;
  }

  get isFirstOwner(): boolean {
    return this.#earlier === undefined;
  }

  /** The subjects of the commits up to the base that the remote lacks. Throws if one has a secret. */
  async unpushed(): Promise<string[]> {
    return (await this.#clearBase()).unpushed;
  }

  /**
   * Shuts out earlier owners, and returns this owner's epoch. That is the journal's, if hosts share
   * one. Otherwise a lock on this host has already ordered them.
   */
  async takeOver(journalEpoch: number | undefined): Promise<number> {
    this.#epoch = journalEpoch ?? (this.#earlier?.term[0] ?? 0) + 1;

    await this.#fence.push(this.#claim);
    return this.#epoch;
  }

  /** Lets other hosts fetch a commit. */
  publish(commit: string): Promise<void> {
    const pushed =
      this.#published.get(commit) ??
      this.#push(commit, [], [commit]).catch((error) => {
        this.#published.delete(commit);
        throw error;
      });

    this.#published.set(commit, pushed);
    return pushed;
  }

  /** Says which of the user's commits these would bring, or throws if one has a secret. */
  async admit(commits: string[]): Promise<void> {
    const { outgoing } = await this.#clearBase();
    const brought: Commit[] = [];
    for (const commit of commits) brought.push(...(await outgoing.clear(commit)));

    const subjects = brought.filter(isUsers).map(subjectOf);
    if (subjects.length > 0) this.#options.onUnpushed(subjects);
  }

  /** Moves refs to `commit`. */
  move(commit: string, refs: Omit<Push, 'to'>[]): Promise<void> {
    const pushes = refs.map((ref) => ({ ...ref, to: commit }));
    return this.#push(commit, pushes, []);
  }

  async #push(commit: string, pushes: Push[], carrying: string[]): Promise<void> {
    const { outgoing } = await this.#clearBase();
    await outgoing.clear(commit);
    await this.#fence.push(this.#claim, pushes, carrying);
  }

  async #clearBase() {
    if (this.#outgoing) return this.#outgoing;

    const { remote, run, base, secrets } = this.#options;
    const own = [fenceRef(run, OWNER), sharedRef(run)];
    const known = await remote.list('refs/heads/*', 'refs/tags/*', ...own);
    const commits = known.map(({ commit }) => commit);
    const outgoing = new Outgoing(remote, run, secrets, commits);
    const unpushed = base ? await outgoing.clear(base) : [];

    this.#outgoing = { outgoing, unpushed: unpushed.map(subjectOf) };
    return this.#outgoing;
  }

  get #claim(): Claim {
    return { term: [this.#epoch, 0], holder: null };
  }
}
