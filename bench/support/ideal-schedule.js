import { range } from './figures.js';
import { uneven } from './uneven.js';

/** Schedules with no overhead, to compare orders of the ready tasks. Prerequisites come first in a list. */

const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** The longer of the critical path and all the work shared evenly. */
export function lowerBound(tasks, team, duration) {
  const ends = new Map();
  for (const task of tasks)
    ends.set(task.id, duration(task) + Math.max(0, ...task.after.map((id) => ends.get(id))));

  return Math.max(...ends.values(), total(tasks.map(duration)) / team);
}

/** As on the board, the longest chain goes first. `tieBreak` is for equal ones, and a lower value wins. */
export function idealTime(tasks, team, duration, tieBreak) {
  const chains = new Map();
  for (const { id, size = 1 } of tasks.toReversed()) {
    const dependents = tasks.filter(({ after }) => after.includes(id));
    chains.set(id, size + Math.max(0, ...dependents.map((one) => chains.get(one.id))));
  }
  const order = (a, b) =>
    chains.get(b.id) - chains.get(a.id) || tieBreak(a, tasks) - tieBreak(b, tasks);

  const [seen, done, ready, running] = [new Set(), new Set(), [], []];
  let now = 0;
  while (done.size < tasks.length) {
    for (const task of tasks) {
      if (seen.has(task) || !task.after.every((id) => done.has(id))) continue;
      seen.add(task);
      ready.push(task);
    }
    for (const task of ready.sort(order).splice(0, team - running.length)) {
      running.push({ id: task.id, end: now + duration(task) });
    }

    const next = running.sort((a, b) => a.end - b.end).shift();
    now = next.end;
    done.add(next.id);
  }
  return now;
}

/** The same graphs each time: tasks of 2 to 6 calls, of which one in three has a prerequisite. */
export function randomGraphs(count, size) {
  const { below } = uneven();

  return range(count).map(() =>
    range(size).map((id) => ({
      id,
      calls: 2 + below(5),
      after: id > 0 && below(3) === 0 ? [below(id)] : [],
    })),
  );
}
