import type { StateValue } from 'xstate';
import { type ActorSnapshot, pathOf } from '../../../machines/shared/view.ts';
import type { JournalRecord, Move, PendingEffect } from '../../kernel/record.ts';
import { withBatchNotes } from './batch-notes.ts';
import type { Migration } from './migration.ts';
import { PRICED_IN_1 } from './version-1-prices.ts';

/** Every name here is spelt out, since the charts may change and this must not. */

const RESTORABLE = [
  'in_progress.working',
  'in_progress.reworking',
  'integrating.queued',
  'integrating.landing',
];

const IN_LINE = ['integrating.queued', 'integrating.landing'];

const SET_UP =
  'Once a task has changed what the set-up reads, the set-up reaches only package registries and hosts that the user allows.';

const TESTS =
  "Work must now also pass the user's existing tests, runner settings and package scripts as they stood, and may add no failing test to a red branch.";

const LEAD = `${SET_UP} ${TESTS} Where the goal changes such files, pass may_change (a list of globs) in a task of create_tasks, or to update_task. A failed task that is cancelled makes the run partial, unless you pass update_task replaced_by (a list of task ids) and those are completed.`;

const TEAMMATE = `${SET_UP} In the sandbox your worktree now has another absolute path, so use relative ones. ${TESTS} Ask "lead" if your task needs them changed. complete_task is held back if a write, an edit or a command of its response fails. Its result no longer goes into git: pass it commit_message too, in the style of the repository's log.`;

/** No check had run from scratch, and the tests are the user's from the upgrade on. */
function upgradeMergeQueue(old: ActorSnapshot): ActorSnapshot {
  const context = old.context as {
    tip: string;
    candidate: string;
    tipCheck: object | null;
    candidateCheck: object | null;
  };
  const check = (known: object | null) => known && { ...known, isInherited: false, isFinal: false };

  const added = {
    tipCheck: check(context.tipCheck),
    candidateCheck: check(context.candidateCheck),
    testsAt: old.value === 'landing' ? context.candidate : context.tip,
    ...{ testChanges: 0, suspects: [], caveat: null, doubted: null, stop: null },
    ...{ catchUp: null, request: null, incoming: null },
  };
  return { ...old, context: { ...context, ...added } };
}

/** No task had a number or precedence, so ready ones keep their order and a rework races as it began. */
function upgradeTask(old: ActorSnapshot): ActorSnapshot {
  const path = pathOf(old.value);
  const context = { ...(old.context as object), number: 0, precedence: null, behind: null };
  const keys = RESTORABLE.includes(path) ? [...old.keys, '#restorable'] : old.keys;

  return IN_LINE.includes(path)
    ? { ...old, context, keys: [...keys, '#line'], rank: { key: '#line', priority: 0 } }
    : { ...old, context, keys };
}

function upgradeTurn(old: ActorSnapshot): ActorSnapshot {
  const context = old.context as {
    tokens: number;
    batch: { queue: unknown[]; open: { isRead: boolean }[]; digest: string; failedInARow: number };
  };
  const { digest: _digest, failedInARow: _failed, queue, ...batch } = context.batch;
  const open = batch.open.map(({ isRead: _, ...call }) => call);

  const added = {
    counted: { least: 0, written: context.tokens },
    waits: { calledAt: null, sentAt: 0, lifetime: '5m', atStake: 0, longestPrompt: 0, gain: 0 },
    resending: { rate: 0, paid: 0, first: 0, last: 0, isAtABreak: false },
    ...{ hasCalledTools: true, whole: null, repeats: 0, wasWarned: false, isBlocked: false },
  };

  return {
    ...old,
    context: { ...context, ...added, batch: { ...batch, waiting: queue.length, open } },
  };
}

/** The calls that wait were in each snapshot of their turn. */
function withCallNotes(old: JournalRecord): JournalRecord {
  const notes = Object.entries(old.actors ?? {})
    .filter(([address]) => address.startsWith('turn:'))
    .map(([address, turn]) => {
      const queue = (turn?.context as { batch: { queue: unknown[] } } | undefined)?.batch.queue;
      return [address.replace('turn:', 'calls:'), queue?.length ? queue : null];
    });
  return notes.length > 0 ? { ...old, notes: { ...old.notes, ...Object.fromEntries(notes) } } : old;
}

/** Version 1 kept no copy of the mail that a teammate had read, so nothing could stand in for its history. */
function upgradeTeammate(old: ActorSnapshot): ActorSnapshot {
  const context = old.context as { shutdown: { pending: string | null } };
  const { WORK } = old.value as { WORK?: StateValue };
  const value = WORK && context.shutdown.pending ? { WORK: { asked_to_stop: WORK } } : old.value;

  return { ...old, value, context: { ...context, history: null } };
}

/** The one throttle was that of the Messages API. */
function upgradeLimiter(old: ActorSnapshot): ActorSnapshot {
  const { holdMs, heldMs, ...context } = old.context as { holdMs: number; heldMs: number };
  const isOpen = (old.value as { calls: string }).calls === 'open';
  const throttles = isOpen ? {} : { anthropic: { holdMs, heldMs } };
  return { ...old, context: { ...context, throttles } };
}

function upgradeTimers(timers: NonNullable<JournalRecord['timers']>) {
  const { 'limiter xstate.after.hold.limiter.calls.holding': hold, ...others } = timers;
  if (hold === undefined) return timers;

  const event = { type: 'HOLD_OVER', provider: 'anthropic' };
  return { ...others, 'limiter hold.anthropic': hold && { ...hold, event } };
}

function upgradeActor(address: string, old: ActorSnapshot): ActorSnapshot {
  if (address === 'merge-queue') return upgradeMergeQueue(old);
  if (address === 'limiter') return upgradeLimiter(old);
  if (address === 'lead')
    return { ...old, context: { ...(old.context as object), wasAsked: false } };
  if (address.startsWith('task:')) return upgradeTask(old);
  if (address.startsWith('turn:')) return upgradeTurn(old);

  if (address === 'run') {
    const { chatter: _, ...context } = old.context as {
      chatter: number;
      pause: { reason: string } | null;
    };
    const givesGrace = !['timeout', 'interrupted'].includes(context.pause?.reason ?? '');
    const added = {
      givesGrace,
      sawALoop: false,
      isReopening: false,
      lastEnding: null,
      earlierReviews: 0,
    };
    return { ...old, context: { ...context, ...added } };
  }

  if (address.startsWith('teammate:')) return upgradeTeammate(old);

  return old;
}

/** Version 1 judged the tasks' checks inside this effect. One that is lost is now judged anew. */
function upgradeEffect(_address: string, old: PendingEffect): PendingEffect {
  const { kind, tasks } = old.effect as { kind: string; tasks?: unknown };
  return kind === 'merge.check' && tasks ? { ...old, repeatable: false } : old;
}

function each<Value>(
  changes: Record<string, Value | null>,
  upgrade: (key: string, old: Value) => Value,
) {
  return Object.fromEntries(
    Object.entries(changes).map(([key, old]) => [key, old && upgrade(key, old)]),
  );
}

function upgrade(old: JournalRecord): JournalRecord {
  const actors = old.actors && each(old.actors, upgradeActor);
  const effects = old.effects && each(old.effects, upgradeEffect);
  const settings = old.notes?.settings as object | undefined;

  // The move that led to a stored state leads to its new name.
  const moves = old.moves?.map(([address, event, path]): Move => {
    const [before, after] = [old.actors?.[address], actors?.[address]];
    const isRenamed =
      before && after && before.value !== after.value && pathOf(before.value) === path;
    return [address, event, isRenamed ? pathOf(after.value) : path];
  });

  return {
    ...old,
    ...(actors && { actors }),
    ...(effects && { effects }),
    ...(moves && { moves }),
    ...(old.timers && { timers: upgradeTimers(old.timers) }),
    ...(settings && { notes: { ...old.notes, settings: { ...settings, catalogue: PRICED_IN_1 } } }),
  };
}

export const toVersion2: Migration = {
  upgrade: (old) => upgrade(withCallNotes(withBatchNotes(old))),
  newRules: { lead: LEAD, teammate: TEAMMATE },
};
