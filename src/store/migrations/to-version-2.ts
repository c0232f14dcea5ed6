import type { StateValue } from 'xstate';
import { type ActorSnapshot, pathOf } from '../../../machines/shared/view.ts';
import type { JournalRecord, Move, PendingEffect } from '../../kernel/record.ts';
import type { Migration } from './migration.ts';

/** Every name here is spelt out, since the charts may change and this must not. */

const RESTORABLE = [
  'in_progress.working',
  'in_progress.reworking',
  'integrating.queued',
  'integrating.landing',
];

const SET_UP =
  'Once a task has changed what the set-up reads, the set-up reaches only package registries and hosts that the user allows.';

function upgradeActor(address: string, old: ActorSnapshot): ActorSnapshot {
  const { value, keys } = old;

  if (address === 'run') {
    const context = old.context as { pause: { reason: string } | null };
    const givesGrace = !['timeout', 'interrupted'].includes(context.pause?.reason ?? '');
    return { ...old, context: { ...context, givesGrace } };
  }

  if (address.startsWith('task:') && RESTORABLE.includes(pathOf(value))) {
    return { ...old, keys: [...keys, '#restorable'] };
  }

  if (address.startsWith('teammate:')) {
    const { shutdown } = old.context as { shutdown: { pending: string | null } };
    const { WORK } = value as { WORK?: StateValue };
    if (WORK && shutdown.pending) return { ...old, value: { WORK: { asked_to_stop: WORK } } };
  }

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
  };
}

export const toVersion2: Migration = {
  upgrade,
  newRules: {
    lead: SET_UP,
    teammate: `${SET_UP} In the sandbox your worktree now has another absolute path, so use relative ones.`,
  },
};
