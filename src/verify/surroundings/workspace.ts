import { standingAt } from '../../../machines/merge-queue/select.ts';
import type { Verdict } from '../../../machines/shared/calls.ts';
import type { Effect, Effects } from '../../../machines/shared/effects.ts';
import { find, noteOf, settingsOf, the } from '../../../machines/shared/select.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { Submission } from '../../../machines/shared/work.ts';
import { BATCH_MARKS, boundFailure, filesChangedBy, recheck } from './batch.ts';
import type { End } from './choice.ts';
import type { EffectResult } from './state.ts';

/**
 * Git and the shell, in the abstract. A commit is named after the changes in it, as in
 * `base+a+b!`, so its name alone says what it holds and whether its checks pass.
 */

export type WorkspaceEffect = Effect<Exclude<keyof Effects, `${'model' | 'agent'}.${string}`>>;

/** The mark that each kind of work leaves in a commit's name. */
const MARKS = {
  red: '!',
  'fails its own check': '?',
  hangs: '~',
  'passes on an old build': '%',
  'weakens a test': '^',
  'adds a skip': '#',
  'mends the base': '=',
  ...BATCH_MARKS,
} as const;

export type Flaw = keyof typeof MARKS;

const ANY_MARK = /[!?~%^#=.@&*]/g;

function partsWith(commit: string, ...flaws: Flaw[]): string[] {
  return commit.split('+').filter((part) => flaws.some((flaw) => part.endsWith(MARKS[flaw])));
}

/** The tests that fail on a commit, where a check can see these flaws. Each is named after its cause. */
export function failuresAt(commit: string, ...flaws: Flaw[]): string[] {
  const isMended = partsWith(commit, 'mends the base').length > 0;
  return partsWith(commit, 'red', ...flaws).filter(
    (part) => !(isMended && part.startsWith('base')),
  );
}

/** What a fresh clone would find, with the tests of the base. */
export function trueFailuresAt(commit: string): string[] {
  return failuresAt(commit, 'hangs', 'passes on an old build', 'weakens a test', 'adds a skip');
}

export function isGreen(commit: string): boolean {
  return trueFailuresAt(commit).length === 0;
}

export function passesOwnCheck(commit: string, task: string): boolean {
  return !commit.split('+').includes(task + MARKS['fails its own check']);
}

export function baseOf(commit: string): string {
  return commit.split('+', 1).join('');
}

export function tasksIn(commit: string): string[] {
  return commit.replace(ANY_MARK, '').split('+').slice(1);
}

/** The user's rules: `rm` is denied, `curl` needs permission, and `make` finds no sandbox. */
export function verdictOn(command: string): Verdict {
  if (command === 'rm') return { verdict: 'deny', reason: 'A rule denies it.' };
  if (command === 'curl') return { verdict: 'ask', operation: command, rule: 'Bash(curl)' };
  if (command === 'make') return { verdict: 'noSandbox', operation: command, rule: null };
  return { verdict: 'allow' };
}

const COMMAND_THAT_GETS: Record<string, string> = { deny: 'rm', ask: 'curl', noSandbox: 'make' };

function result(label: string, event: Signal): EffectResult {
  return { label, event };
}

function judge(view: View, { address, as }: End): EffectResult {
  const command = as ? COMMAND_THAT_GETS[as] : find<'call'>(view, address)?.context.summary;
  const verdict = verdictOn(command ?? '');
  return result(`${address} is judged: ${verdict.verdict}`, { type: 'JUDGED', ...verdict });
}

/** The rules allowed each check when its task was made, so only `as` can say that they changed. */
function judgeChecks({ commands }: Effect<'merge.judge'>, { as }: End): EffectResult {
  const forbidden = as === 'deny' ? (commands[0] ?? null) : null;
  const label = forbidden ? `the rules now forbid ${forbidden}` : 'the rules allow the checks';
  return result(label, { type: 'CHECKS_JUDGED', forbidden });
}

function submissionOf(view: View, task: string, as: End['as']): Submission {
  if (as === 'lost') return { kind: 'lost', reason: 'The worktree is gone.' };
  if (as === 'unresolved') return { kind: 'unresolved', files: ['file'] };

  if (as === 'unconfirmed') return { kind: as, ignored: ['file'], large: [], unstorable: [] };

  return {
    kind: 'committed',
    commit: task + (MARKS[as as Flaw] ?? ''),
    files: filesChangedBy(view, task, as),
  };
}

/** The user commits once. With `red`, their commit fails a test of its own. */
function catchUp({ tip }: Effect<'merge.catchUp'>, { as }: End): EffectResult {
  const [old = '', ...changes] = tip.split('+');
  if (old.includes("'") || as === 'empty') {
    const current = { kind: 'current', name: 'main' } as const;
    return result('the user has nothing new', { type: 'COMPARED', result: current });
  }

  const base = `base'${as === 'red' || old.endsWith(MARKS.red) ? MARKS.red : ''}`;
  const incoming = {
    name: 'main',
    commits: 1,
    origin: base,
    base,
    testsAt: base,
    parent: base,
    commit: base,
  };
  const candidate = [base, ...changes, ...(as === 'clash' ? [`clash${MARKS.red}`] : [])].join('+');

  return as === 'conflict'
    ? result(`${base} conflicts`, {
        type: 'COMPARED',
        result: { kind: as, incoming, files: ['file'] },
      })
    : result(`${candidate} is built`, {
        type: 'COMPARED',
        result: { kind: 'merged', incoming, candidate },
      });
}

/** With `clash`, later work needs what is reverted. */
function revert({ tip, task }: Effect<'merge.revert'>, { as }: End): EffectResult {
  const rest = tip.split('+').filter((part) => part.replace(ANY_MARK, '') !== task);
  const candidate = [...rest, ...(as === 'clash' ? [`clash${MARKS.red}`] : [])].join('+');
  const files = ['file'];

  return as === 'conflict'
    ? result(`the revert of ${task} conflicts`, { type: 'REVERTED', result: { kind: as, files } })
    : result(`${candidate} is built`, {
        type: 'REVERTED',
        result: { kind: 'reverted', candidate, files },
      });
}

function merge(view: View, { tip, submissions }: Effect<'merge.build'>, end: End): EffectResult {
  const tasks = submissions.map(({ task }) => task);
  const loser = end.as === 'conflict' && (end.task ?? tasks[0]);
  const losers = tasks.filter((task) => task === loser || end.as === 'all conflict');
  const clean = submissions.filter(({ task }) => !losers.includes(task));
  const label = losers.length > 1 ? `${losers.join(' and ')} conflict` : `${losers} conflicts`;
  const [old, ...changes] = tip.split('+');
  const base = the(view, 'merge-queue').context.incoming?.base ?? old;
  const candidate = [base, ...[...changes, ...clean.map(({ commit }) => commit)].sort()].join('+');

  return result(losers.length > 0 ? label : `${candidate} is built`, {
    type: 'MERGED',
    candidate,
    merged: clean.map(({ task }) => task),
    conflicts: losers.map((task) => ({ task, files: ['file'] })),
  });
}

/** A flawed commit always fails. A sound one fails if `as` says so, as it does in a flaky test. */
function check(view: View, effect: Effect<'merge.check'>, { as }: End): EffectResult {
  const { commit, tasks, fromScratch } = effect;
  const { check: command, setup } = settingsOf(view);
  const failing = tasks?.find((task) => as === 'red task check' || !passesOwnCheck(commit, task));
  const own = failing && (noteOf(view, 'task', failing)?.check ?? 'own');

  const reportOf = (...flaws: Flaw[]) => {
    const failures = failuresAt(
      commit,
      ...flaws,
      ...(fromScratch ? (['passes on an old build'] as const) : []),
    );
    const timedOut = as === 'timeout' || partsWith(commit, 'hangs').length > 0;
    const isNamed = failures.length > 0 && !timedOut && as !== 'red';

    return {
      command: command ?? '',
      passed: failures.length === 0 && !timedOut && as !== 'red',
      output: '',
      fromScratch: fromScratch || setup === null,
      ...(timedOut && { timedOut }),
      ...(isNamed && { tests: { failures, passed: 0 } }),
    };
  };

  const ofTheBatch = (...flaws: Flaw[]) =>
    partsWith(commit, ...flaws).filter(
      (part) => tasks?.includes(part.replace(ANY_MARK, '')) ?? true,
    );
  const changed = ofTheBatch('weakens a test', 'adds a skip');
  const isDue = (tasks ? ofTheBatch('weakens a test') : changed).length > 0 || as === 'weakened';
  const restored = {
    ...reportOf('weakens a test', 'adds a skip'),
    files: changed,
    ...(as === 'weakened' && { passed: false }),
  };

  const run = command === null ? null : reportOf();
  const { incoming } = the(view, 'merge-queue').context;
  const isUnknown = tasks === null && !standingAt(view, 'base');
  const users = incoming?.base ?? (isUnknown ? the(view, 'run').context.base : commit);
  const failures = failuresAt(users);
  const base =
    run?.tests && (incoming || users !== commit)
      ? { ...run, passed: failures.length === 0, tests: { failures, passed: 0 } }
      : undefined;

  return result(`${commit} is checked${fromScratch ? ' from scratch' : ''}${as ? `: ${as}` : ''}`, {
    type: 'CHECKED',
    run,
    ...(base && { base }),
    failure: own ? { command: own, passed: false, output: '' } : boundFailure(view, effect),
    ...(isDue && { restored }),
    ...(tasks &&
      changed.length > 0 && {
        testChanges: {
          changed: changed.map((file) => ({ file, task: file.replace(ANY_MARK, '') })),
          reverted: [],
        },
      }),
  });
}

export function workspaceResult(view: View, effect: WorkspaceEffect, end: End): EffectResult {
  const { address, as } = end;

  switch (effect.kind) {
    case 'branch.create':
      return result('the branch is created', { type: 'PREPARED' });
    case 'tool.preHook':
    case 'tool.postHook': {
      const decision = as === 'ask' || as === 'stop' ? as : as ? 'block' : 'go';
      return result(`the hooks of ${address} say ${decision}`, {
        type: 'HOOKED',
        decision,
        text: '',
      });
    }
    case 'tool.judge':
      return judge(view, end);
    case 'tool.run':
      return result(`${address} (${effect.name}) ends`, {
        type: 'FINISHED',
        text: 'Output.',
        isError: false,
      });
    case 'lease.open':
      return result(`the worktree of ${address} is ready`, { type: 'LEASE_OPENED' });
    case 'lease.commit':
      return result(`${effect.lease.task} is committed${as ? `: ${as}` : ''}`, {
        type: 'COMMITTED',
        submission: submissionOf(view, effect.lease.task, as),
      });
    case 'lease.sync':
      return result(`the worktree of ${address} has the tip`, { type: 'SYNCED', conflicts: [] });
    case 'lease.close':
      return result(`the lease of ${address} is closed`, { type: 'LEASE_CLOSED', savedRef: null });
    case 'merge.build':
      return merge(view, effect, end);
    case 'merge.catchUp':
      return catchUp(effect, end);
    case 'merge.revert':
      return revert(effect, end);
    case 'merge.judge':
      return judgeChecks(effect, end);
    case 'merge.check':
      return check(view, effect, end);
    case 'merge.recheck':
      return recheck(view, effect);
    case 'review.brief':
      return result('the reviewer is briefed', { type: 'BRIEFED', text: 'A diff.' });
    case 'merge.land':
      return {
        ...result(`the branch is at ${effect.next}`, { type: 'REF_MOVED' }),
        changes: { ref: effect.next },
      };
  }
}
