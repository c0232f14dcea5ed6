import type { Address } from '../../../machines/shared/addresses.ts';
import type { Verdict } from '../../../machines/shared/calls.ts';
import type { Effect, Effects } from '../../../machines/shared/effects.ts';
import { find, noteOf, settingsOf } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { Submission } from '../../../machines/shared/work.ts';
import type { GitTrouble } from '../scenario.ts';
import type { State } from '../state.ts';
import { type Outcome, outcome } from './outcome.ts';

/**
 * Git and the shell, in the abstract. A commit is named after the changes in it, as in
 * `base+a+b!`, so its name alone says what it holds and whether its checks pass.
 */

export type WorkspaceEffect = Effect<Exclude<keyof Effects, `model.${string}`>>;

const BREAKS_THE_RUNS_CHECK = '!';
const FAILS_ITS_OWN_CHECK = '?';

export function isGreen(commit: string): boolean {
  return !commit.includes(BREAKS_THE_RUNS_CHECK);
}

export function passesOwnCheck(commit: string, task: string): boolean {
  return !commit.split('+').includes(task + FAILS_ITS_OWN_CHECK);
}

export function tasksIn(commit: string): string[] {
  return commit.replace(/[!?]/g, '').split('+').slice(1);
}

/** The user's rules: `rm` is denied, `curl` needs permission, and `make` finds no sandbox. */
export function verdictOn(command: string): Verdict {
  if (command === 'rm') return { verdict: 'deny', reason: 'A rule denies it.' };
  if (command === 'curl') return { verdict: 'ask', operation: command, rule: 'Bash(curl)' };
  if (command === 'make') return { verdict: 'noSandbox', operation: command, rule: null };
  return { verdict: 'allow' };
}

function submit(task: string, how: string, submission: Submission): Outcome {
  return outcome(`${task} is committed${how}`, { type: 'COMMITTED', submission });
}

function change(commit: string, files = ['file']): Submission {
  return { kind: 'committed', commit, files };
}

function merge({ tip, submissions }: Effect<'merge.build'>, conflicting?: string): Outcome {
  const clean = submissions.filter(({ task }) => task !== conflicting);
  const [base, ...changes] = tip.split('+');
  const candidate = [base, ...[...changes, ...clean.map(({ commit }) => commit)].sort()].join('+');

  return outcome(conflicting ? `${conflicting} conflicts` : `${candidate} is built`, {
    type: 'MERGED',
    candidate,
    merged: clean.map(({ task }) => task),
    conflicts: conflicting ? [{ task: conflicting, files: ['file'] }] : [],
  });
}

function check({ commit, tasks }: Effect<'merge.check'>, view: View): Outcome {
  const command = settingsOf(view).check;
  const failing = tasks?.find((task) => !passesOwnCheck(commit, task));
  const own = failing && noteOf(view, 'task', failing)?.check;

  return outcome(`${commit} is checked`, {
    type: 'CHECKED',
    run: command === null ? null : { command, passed: isGreen(commit), output: '' },
    failure: own ? { command: own, passed: false, output: '' } : null,
  });
}

export function workspaceOutcome({ world }: State, owner: Address, effect: WorkspaceEffect) {
  switch (effect.kind) {
    case 'branch.create':
      return outcome('the branch is created', { type: 'PREPARED' });
    case 'tool.judge': {
      const verdict = verdictOn(find<'call'>(world, owner)?.context.summary ?? '');
      return outcome(`${owner} is judged: ${verdict.verdict}`, { type: 'JUDGED', ...verdict });
    }
    case 'tool.run':
      return outcome(`${owner} (${effect.name}) ends`, {
        type: 'FINISHED',
        text: 'Output.',
        isError: false,
      });
    case 'lease.open':
      return outcome(`the worktree of ${owner} is ready`, { type: 'LEASE_OPENED' });
    case 'lease.commit':
      return submit(effect.lease.task, '', change(effect.lease.task));
    case 'lease.sync':
      return outcome(`the worktree of ${owner} has the tip`, { type: 'SYNCED', conflicts: [] });
    case 'lease.close':
      return outcome(`the lease of ${owner} is closed`, { type: 'LEASE_CLOSED', savedRef: null });
    case 'merge.build':
      return merge(effect);
    case 'merge.judge':
      return outcome('the checks are judged', { type: 'CHECKS_JUDGED', forbidden: null });
    case 'merge.check':
      return check(effect, world);
    case 'merge.land':
      return outcome(
        `the branch is at ${effect.next}`,
        { type: 'REF_MOVED' },
        { ref: effect.next },
      );
  }
}

export function workspaceTrouble(view: View, effect: WorkspaceEffect, kinds: GitTrouble[] = []) {
  if (effect.kind === 'merge.build' && kinds.includes('conflict')) {
    return effect.submissions.map(({ task }) => merge(effect, task));
  }
  if (effect.kind !== 'lease.commit') return [];

  const { task } = effect.lease;
  const submissions: Record<GitTrouble, Submission | null> = {
    red: change(task + BREAKS_THE_RUNS_CHECK),
    'fails its own check': noteOf(view, 'task', task)?.check
      ? change(task + FAILS_ITS_OWN_CHECK)
      : null,
    empty: change(task, []),
    lost: { kind: 'lost', reason: 'The worktree is gone.' },
    conflict: { kind: 'unresolved', files: ['file'] },
  };
  return kinds.flatMap((kind) =>
    submissions[kind] ? submit(task, `: ${kind}`, submissions[kind]) : [],
  );
}
