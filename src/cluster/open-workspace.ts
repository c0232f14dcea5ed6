import { UsageError } from '../../machines/shared/errors.ts';
import type { Notice } from '../../machines/shared/events.ts';
import { markAsPooled } from '../run/location/pool-mark.ts';
import { makePrivateDirectory } from '../store/disk.ts';
import { secretsUnder } from '../workspace/checkout-context.ts';
import { Branch } from '../workspace/git/branch.ts';
import { resolveCommit } from '../workspace/git/commits.ts';
import { runRef } from '../workspace/git/refs.ts';
import { createLocalWorkspace, type LocalWorkspaceOptions } from '../workspace/local-workspace.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { announcement, laterAnnouncement } from './announcement.ts';
import { PooledBranch } from './git/pooled-branch.ts';
import { Publisher } from './git/publisher.ts';
import type { Remote } from './git/remote.ts';
import { SharedBranch } from './git/shared-branch.ts';
import { ownPool } from './pool/own-pool.ts';
import type { Pool } from './pool/pool.ts';
import { PooledWorkspace } from './pool/pooled-workspace.ts';
import { WorkerHost } from './pool/worker-host.ts';
import { workerNameIn } from './pool/worker-name.ts';
import { UNRESTRICTED } from './pool/worker-policy.ts';

interface Opening {
  options: LocalWorkspaceOptions;
  journalEpoch: number | undefined;
  remote: Remote;
  sharesJournal: boolean;
  /** The pool's name. Without one, commands run on this host. */
  pool: string | undefined;
  connect(): Promise<Pool | undefined>;
  onWarning: ((warning: string) => void) | undefined;
  onNotice(notice: Notice): void;
}

interface Opened {
  workspace: Workspace;
  branch: Branch;
}

function openPublisher({ remote, options, onWarning }: Opening): Promise<Publisher> {
  const { run, base } = options;
  return Publisher.open({
    ...{ remote, run, base },
    secrets: () => secretsUnder(options),
    onUnpushed: (unpushed) => onWarning?.(laterAnnouncement(remote.label, unpushed)),
  });
}

/** For a review. Its owner reads the commits itself, and they may be a stranger's, so none is pushed. */
export async function openForReading(opening: Opening): Promise<Opened> {
  const { options, remote, sharesJournal, onWarning } = opening;
  const { run, repository, base } = options;
  makePrivateDirectory(options.directory);

  if (sharesJournal) {
    if (base && !(await resolveCommit(repository, base))) {
      throw new UsageError(
        `This clone lacks ${base}, the commit under review, and a review pushes none. Fetch it from where it came, then try again.`,
        { code: 'GIT_STATE' },
      );
    }

    const publisher = await openPublisher(opening);
    if (publisher.isFirstOwner)
      onWarning?.(announcement({ run, remote: remote.label, sharesJournal }));
    await publisher.takeOver(opening.journalEpoch);
  }
  return { workspace: createLocalWorkspace(options), branch: new Branch(repository, run) };
}

export async function openForWork(opening: Opening): Promise<Opened> {
  const { options, remote, sharesJournal, onNotice } = opening;
  const { run: id, directory, sandbox, maxHeavy, copyIncludes, base, grants } = options;
  makePrivateDirectory(directory);
  if (!sharesJournal) markAsPooled(directory);

  const local = createLocalWorkspace(options);
  // A worker with no sandbox refuses the run, so this host's own says nothing about a pool.
  const isSandboxed = opening.pool ? sandbox === 'auto' : await local.isSandboxed();
  const run = {
    ...{ id, sandbox, isSandboxed, maxHeavy, copyIncludes, base },
    // Each job says how the rules stand when it is sent.
    get grants() {
      return grants?.();
    },
  };

  const pool = (await opening.connect()) ?? ownPool(ownWorker(opening));
  const { branch, ...owner } = await takeOver(opening).catch(async (error) => {
    await pool.close();
    throw error;
  });

  const isElsewhere = opening.pool !== undefined;
  const hosts = { pool, isElsewhere, remote, local, onNotice };
  return { branch, workspace: new PooledWorkspace({ ...owner, ...hosts, run }) };
}

/** The user who runs the coordinator has set its limits already. */
function ownWorker({ remote, options: { directory, downloads, env } }: Opening): WorkerHost {
  return new WorkerHost({
    ...{ remote, downloads, env },
    name: workerNameIn(directory),
    directoryOf: () => directory,
    policy: UNRESTRICTED,
    log: () => {},
  });
}

/** Shuts out earlier owners, then fetches what they left. */
async function takeOver(opening: Opening) {
  const { remote, sharesJournal, pool, onWarning } = opening;
  const { run } = opening.options;
  const publisher = await openPublisher(opening);

  if (publisher.isFirstOwner) {
    const unpushed = await publisher.unpushed();
    onWarning?.(announcement({ run, remote: remote.label, unpushed, sharesJournal, pool }));
  }
  const epoch = await publisher.takeOver(opening.journalEpoch);

  const shared = sharesJournal ? new SharedBranch(remote, run, publisher) : undefined;
  if (!publisher.isFirstOwner) {
    await remote.fetch(runRef(run, '*'));
    await shared?.fetch();
  }

  return {
    epoch,
    branch: shared ?? new PooledBranch(remote.repository, run, publisher),
    publish: (commit: string) => publisher.publish(commit),
  };
}
