import { undoOf } from '../../../machines/merge-queue/requests.ts';
import { at, listed } from '../../../machines/shared/addresses.ts';
import { find, noteOf, runIs, settingsOf, tagged, the } from '../../../machines/shared/select.ts';
import type { Lease } from '../../../machines/shared/work.ts';
import { catchUp } from '../../workspace/git/catch-up.ts';
import { runRef } from '../../workspace/git/refs.ts';
import { revert } from '../../workspace/git/revert.ts';
import { expectSubmodulesOf } from '../../workspace/git/submodules.ts';
import { trailerOf } from '../commit-message.ts';
import { frozenOf } from '../frozen.ts';
import type { EffectContext, Handlers } from './context.ts';

/** A worktree at the tip. That of a catch-up task also holds the user's commits, merged and uncommitted. */
export async function openWorktree(lease: Lease, tip: string, context: EffectContext) {
  const { workspace, view, signal } = context;
  const { setup } = settingsOf(view);
  const incoming = noteOf(view, 'incoming', lease.task);
  if (!incoming) return workspace.openLease(lease, tip, setup, signal);

  // Set-up comes with the merge, where its failure is the author's to mend.
  await workspace.openLease(lease, incoming.commit, null, signal);
  await workspace.syncLease(lease, tip, setup, signal);
}

export const catchUpEffects: Handlers<'merge.catchUp' | 'merge.revert'> = {
  async 'merge.catchUp'({ tip, from }, context) {
    const { branch, view } = context;
    const busy = [...tagged(view, 'present'), ...view.under(listed.tasksIn('integrating'))];
    const isAtRest = runIs(view, 'reopening') && busy.length === 0;

    const result = await catchUp(branch.repository, {
      ...frozenOf(view).beginning,
      branch: branch.name,
      tip,
      testsAt: the(view, 'merge-queue').context.testsAt,
      from,
      mayStartOver: isAtRest && !(await branch.isPushed()),
    });

    // New hooks wait until the branch has their scripts.
    const hooksAt = result.kind === 'current' ? frozenOf(view).beginning.origin : null;
    const reason = await context.renewRules(hooksAt, context);
    if (reason) return { type: 'COMPARED', result: { kind: 'refused', reason } };

    if ('incoming' in result) {
      const { commit, parent, testsAt } = result.incoming;
      const candidate = result.kind === 'merged' ? result.candidate : tip;
      await expectSubmodulesOf(branch.repository, commit);
      await branch.hold([tip, commit, parent, testsAt, candidate]);
    }
    return { type: 'COMPARED', result };
  },

  async 'merge.revert'({ tip, task }, { branch, view }) {
    const batch = find(view, at.task(task))?.context.commit ?? tip;
    const merged = { task, batch, since: runRef(the(view, 'run').context.id, 'base') };
    const result = await revert(branch.repository, tip, merged, trailerOf(undoOf(task)));

    if (result.kind === 'reverted') await branch.hold([result.candidate]);
    return { type: 'REVERTED', result };
  },
};
