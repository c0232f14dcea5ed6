interface Node {
  id: string;
  blockedBy: string[];
  size?: number;
}

/**
 * For each task, the total size of the longest chain of these tasks that waits for it.
 * Tasks on a cycle, and those that a cycle waits for, get none.
 */
export function depthsOf(tasks: readonly Node[]): Map<string, number> {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const dependents = new Map<string, number>();
  for (const id of tasks.flatMap((task) => task.blockedBy)) {
    dependents.set(id, (dependents.get(id) ?? 0) + 1);
  }

  const deepest = new Map<string, number>();
  const depths = new Map<string, number>();
  const ready = tasks.filter(({ id }) => !dependents.has(id));

  // The loop also visits what it appends.
  for (const { id, blockedBy, size = 1 } of ready) {
    const depth = deepest.get(id) ?? 0;
    depths.set(id, depth);

    for (const blocker of blockedBy) {
      const left = (dependents.get(blocker) ?? 0) - 1;
      dependents.set(blocker, left);
      deepest.set(blocker, Math.max(deepest.get(blocker) ?? 0, depth + size));

      const next = byId.get(blocker);
      if (left === 0 && next) ready.push(next);
    }
  }

  return depths;
}

/** More than a board holds, so a task's number weighs less than any difference in work. */
const NUMBERS = 2 ** 24;

/**
 * The work that must follow a task's start, its own included. The most goes first, and among equals
 * the first to be created.
 */
export function urgencyOf(task: { depth: number; size: number; number: number }): number {
  return task.depth + task.size - task.number / NUMBERS;
}

/** Whether following prerequisites from any of `starts` leads to `goal`. */
export function leadsTo(starts: string[], goal: string, blockersOf: (id: string) => string[]) {
  const seen = new Set(starts);
  for (const id of seen) for (const blocker of blockersOf(id)) seen.add(blocker);
  return seen.has(goal);
}
