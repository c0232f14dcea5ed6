import { settingsOf } from '../../../machines/shared/select.ts';
import { commitMessage } from '../commit-message.ts';
import { openWorktree } from './catch-up.ts';
import { conflictExcerpts } from './conflict-excerpts.ts';
import type { Handlers } from './context.ts';
import { objectionToHandIn } from './hooks.ts';
import { askingForHosts } from './hosts.ts';

export const leaseEffects: Handlers<`lease.${string}`> = {
  async 'lease.open'({ lease, tip }, context) {
    await askingForHosts(context, () => openWorktree(lease, tip, context));
    return { type: 'LEASE_OPENED' };
  },

  async 'lease.commit'({ lease }, context) {
    const { workspace, view } = context;
    const objection = await objectionToHandIn(lease, context);
    const refused = objection && { kind: 'hooked' as const, feedback: objection.text };
    if (refused && !objection.couldNotRun) return { type: 'COMMITTED', submission: refused };

    // Only the commit can tell whether it was for want of a worktree that the hooks could not run.
    const submission = await workspace.commitLease(lease, commitMessage(view, lease.task));
    return {
      type: 'COMMITTED',
      submission: refused && submission.kind !== 'lost' ? refused : submission,
    };
  },

  async 'lease.sync'({ lease, tip }, context) {
    const { workspace, view, signal } = context;
    const { conflicts } = await workspace.syncLease(lease, tip, settingsOf(view).setup, signal);
    const excerpts = await conflictExcerpts(lease, conflicts, context);
    return { type: 'SYNCED', conflicts, ...(excerpts.length > 0 && { excerpts }) };
  },

  async 'lease.close'({ lease }, { workspace }) {
    const { savedRef } = lease ? await workspace.closeLease(lease) : { savedRef: null };
    return { type: 'LEASE_CLOSED', savedRef };
  },
};
