import { Branch } from '../../workspace/git/branch.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import type { Publisher } from './publisher.ts';

/** The branch of a run whose commits other hosts may be sent. It stays in this clone. */
export class PooledBranch extends Branch {
  protected readonly publisher: Publisher;

  constructor(repository: Repository, run: string, publisher: Publisher) {
    super(repository, run);
    this.publisher = publisher;
  }

  /** Once the journal names a commit, the run cannot go on without pushing it. */
  override async hold(commits: string[]): Promise<void> {
    await this.publisher.admit(commits);
    await super.hold(commits);
  }
}
