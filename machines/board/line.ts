import { at, listed } from '../shared/addresses.ts';
import { type Actor, all, find, hasTag, noteOf, the } from '../shared/select.ts';
import { isIn, type View } from '../shared/view.ts';
import { hasConflicts } from '../task/select.ts';
import type { LineFacts, Wait } from './types.ts';

/**
 * Who waits for whom on the way to the branch. A task waits only for one that is ahead of it in
 * the line or is being merged, so no wait can go in a circle.
 */

export const NO_CHANGE: LineFacts = { toDefer: [], toProceed: [], toLapse: [] };

/** By file, the last task so far that needs it. */
type Needs = Map<string, string>;

function waitOf(files: string[], ...needs: Needs[]): Wait | undefined {
  for (const need of needs) {
    for (const file of files) {
      const behind = need.get(file);
      if (behind) return { behind, file };
    }
  }
  return undefined;
}

function isListening(view: View, task: Actor<'task'>): boolean {
  const owner = find(view, at.teammate(task.context.owner ?? ''));
  return isIn(task, 'in_progress.working') && hasTag(owner, 'listening');
}

export function lineFacts(view: View): LineFacts {
  if (view.under(listed.contending).length === 0) return NO_CHANGE;

  const facts: LineFacts = { toDefer: [], toProceed: [], toLapse: [] };
  const line = all(view, 'task', listed.line);
  const batch = new Set(the(view, 'merge-queue').context.batch.map(({ task }) => task));
  const changesOf = (id: string) => noteOf(view, 'changedFiles', id) ?? [];
  const conflicts: Needs = new Map();
  const changes: Needs = new Map();

  for (const { context } of line.filter(({ context }) => batch.has(context.id))) {
    for (const file of changesOf(context.id)) changes.set(file, context.id);
  }

  for (const task of line) {
    const { id, behind, precedence } = task.context;
    const own = hasConflicts(task) ? (noteOf(view, 'conflicts', id) ?? []) : [];
    const isConflicted = isIn(task, 'in_progress.conflicted');
    const isSubmitted = isIn(task, 'integrating.queued', 'integrating.deferred') && !batch.has(id);

    if (isConflicted || isSubmitted) {
      // A resolution would not outlast a change that is about to land.
      const wait = isConflicted
        ? waitOf(own, conflicts, changes)
        : waitOf(changesOf(id), conflicts);

      if (wait && wait.behind !== behind) facts.toDefer.push({ task: id, ...wait });
      if (!wait && (isConflicted || behind)) facts.toProceed.push(id);
    } else if (precedence === 'held' && isListening(view, task)) {
      facts.toLapse.push(id);
    }

    for (const file of own) conflicts.set(file, id);
    for (const file of isSubmitted ? changesOf(id) : []) changes.set(file, id);
  }
  return facts;
}
