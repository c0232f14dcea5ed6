import { settingsOf } from '../../../machines/shared/select.ts';
import { commitMessage } from '../commit-message.ts';
import { openWorktree } from './catch-up.ts';
import type { Handlers } from './context.ts';
import { askingForHosts } from './hosts.ts';

export const leaseEffects: Handlers<`lease.${string}`> = {
  async 'lease.open'({ lease, tip }, context) {
    await askingForHosts(context, () => openWorktree(lease, tip, context));
    return { type: 'LEASE_OPENED' };
  },

  async 'lease.commit'({ lease }, { workspace, view }) {
    const submission = await workspace.commitLease(lease, commitMessage(view, lease.task));
    return { type: 'COMMITTED', submission };
  },

  async 'lease.sync'({ lease, tip }, { workspace, view, signal }) {
    const { conflicts } = await workspace.syncLease(lease, tip, settingsOf(view).setup, signal);
    return { type: 'SYNCED', conflicts };
  },

  async 'lease.close'({ lease }, { workspace }) {
    const { savedRef } = lease ? await workspace.closeLease(lease) : { savedRef: null };
    return { type: 'LEASE_CLOSED', savedRef };
  },
};
