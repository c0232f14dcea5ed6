import { type Address, at, listed } from '../shared/addresses.ts';
import { depthsOf, leadsTo, urgencyOf } from '../shared/graph.ts';
import { all, find, noteOf, runIs, settingsOf, tagged, the } from '../shared/select.ts';
import type { Signal } from '../shared/signals.ts';
import { isIn, stateOf, type View } from '../shared/view.ts';
import type { TaskSpec } from '../shared/work.ts';
import { lineFacts, NO_CHANGE } from './line.ts';
import type { BoardEvent, BoardFacts } from './types.ts';
import { FLAWS } from './wording.ts';

const NOTHING: BoardFacts = {
  flaw: null,
  created: 0,
  room: 0,
  depths: [],
  deepened: [],
  match: null,
  looking: [],
  line: NO_CHANGE,
};

function taskIds(view: View): string[] {
  return all(view, 'task').map(({ context }) => context.id);
}

function flawOfNew(view: View, tasks: TaskSpec[], depths: Map<string, number>): string | null {
  const ids = new Set<string>();
  for (const { id } of tasks) {
    if (ids.has(id) || find(view, at.task(id))) return FLAWS.duplicate(id);
    ids.add(id);
  }

  const unknown = tasks
    .flatMap(({ blockedBy }) => blockedBy)
    .find((id) => !ids.has(id) && !find(view, at.task(id)));
  if (unknown) return FLAWS.unknown(unknown, [...ids, ...taskIds(view)]);

  const tangled = [...ids].filter((id) => !depths.has(id));
  return tangled.length > 0 ? FLAWS.cycle(tangled) : null;
}

function creationFacts(view: View, tasks: TaskSpec[]): BoardFacts {
  const depths = depthsOf(tasks);
  const created = view.under(listed.chart('task')).length;

  return {
    ...NOTHING,
    flaw: flawOfNew(view, tasks, depths),
    created,
    room: settingsOf(view).maxTasks - created,
    depths: tasks.map(({ id }) => depths.get(id) ?? 0),
    deepened: tasks.flatMap(({ id, blockedBy, size }) =>
      blockedBy
        .filter((task) => !depths.has(task))
        .map((task) => ({ task, depth: (depths.get(id) ?? 0) + size })),
    ),
  };
}

function flawOfUpdate(
  view: View,
  { task, changes, replacedBy = [] }: Signal<'UPDATE_TASK'>,
): string | null {
  const unknown = [task, ...changes.addBlockedBy, ...replacedBy].find(
    (id) => !find(view, at.task(id)),
  );
  if (unknown) return FLAWS.unknown(unknown, taskIds(view));

  const blockersOf = (id: string) => find(view, at.task(id))?.context.blockedBy ?? [];
  const closesALoop = leadsTo(changes.addBlockedBy, task, blockersOf);
  return closesALoop ? FLAWS.cycle([task, ...changes.addBlockedBy]) : null;
}

function flawOfUndo(view: View, id: string): string | null {
  const task = find(view, at.task(id));
  if (!task) return FLAWS.unknown(id, taskIds(view));
  if (!isIn(task, 'completed')) return FLAWS.unmerged(id, stateOf(task));
  if (task.context.readOnly) return FLAWS.readOnly(id);
  if (noteOf(view, 'incoming', id)) return FLAWS.catchUp(id);
  if (the(view, 'run').context.ending !== null) return FLAWS.closing();

  const dependents = all(view, 'task')
    .filter((other) => !isIn(other, 'completed', 'unchanged', 'undoing', 'cancelled'))
    .filter(({ context }) => context.blockedBy.includes(id))
    .map(({ context }) => context.id);
  return dependents.length > 0 ? FLAWS.needed(id, dependents) : null;
}

function termsOf(view: View, id: string): BoardFacts['terms'] {
  const task = find(view, at.task(id));

  return {
    granted: noteOf(view, 'mayChange', id) ?? [],
    owner: isIn(task, 'in_progress') ? (task?.context.owner ?? null) : null,
    isCompleted: isIn(task, 'completed'),
    isCancelled: isIn(task, 'cancelled'),
  };
}

/** The most urgent ready task that fits a teammate. It looks at four heads of lists at most. */
function bestTaskFor(view: View, address: Address): string | undefined {
  const teammate = find<'teammate'>(view, address)?.context;
  if (!teammate) return undefined;

  const accesses = teammate.readOnly ? [true] : [false, true];
  const heads = [teammate.role, null].flatMap((role) =>
    accesses.flatMap((readOnly) => find(view, listed.readyFor(role, readOnly))?.context ?? []),
  );
  return heads.sort((a, b) => urgencyOf(b) - urgencyOf(a))[0]?.id;
}

function dispatchFacts(view: View): BoardFacts {
  if (!runIs(view, 'running', 'verifying')) return NOTHING;

  const looking = tagged(view, 'looking');
  if (view.under(listed.tasksIn('pending')).length === 0) return { ...NOTHING, looking };

  // Whoever has just finished comes first: its worktree and its cache are warm.
  for (const teammate of [...looking, ...tagged(view, 'resting')]) {
    const task = bestTaskFor(view, teammate);
    if (task) return { ...NOTHING, match: { teammate, task } };
  }
  return { ...NOTHING, looking };
}

export function boardFacts(view: View, _context: unknown, event: BoardEvent): BoardFacts {
  if (event.type === 'CREATE_TASKS') return creationFacts(view, event.tasks);
  if (event.type === 'UPDATE_TASK') {
    return { ...NOTHING, flaw: flawOfUpdate(view, event), terms: termsOf(view, event.task) };
  }
  if (event.type === 'UNDO_TASK') return { ...NOTHING, flaw: flawOfUndo(view, event.task) };
  return { ...dispatchFacts(view), line: lineFacts(view) };
}
