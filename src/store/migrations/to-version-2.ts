import type { Migration } from './migration.ts';

const SET_UP =
  'Once a task has changed what the set-up reads, the set-up reaches only package registries and hosts that the user allows.';

export const toVersion2: Migration = {
  upgrade: (record) => record,

  newRules: {
    lead: SET_UP,
    teammate: `${SET_UP} In the sandbox your worktree now has another absolute path, so use relative ones.`,
  },
};
