import { call, complete, read, send } from '../../dist/testing.js';
import { range } from './figures.js';
import { uneven } from './uneven.js';

const MEMBERS = 8;
/** One reply of the Lead cannot hold every task. */
const TASKS_A_REPLY = 100;

/** Read-only tasks in a random graph. Each takes one to four calls, and some send mail. */
export function largeBoard(count) {
  const { below, text } = uneven();

  const tasks = range(count).map((n) => ({
    id: `t${n}`,
    subject: `Read ${text(6)}`.slice(0, 80),
    description: text(20),
    read_only: true,
    blocked_by: [...new Set(range(n && below(3)).map(() => `t${below(n)}`))],
  }));
  const scripts = tasks.map(() => [
    ...range(below(3)).map(() => read('README.md')),
    ...(below(20) === 0 ? [send('m0', text(30))] : []),
    complete(text(20)),
  ]);

  return {
    study: range(count / TASKS_A_REPLY).map((n) =>
      call('create_tasks', { tasks: tasks.slice(n * TASKS_A_REPLY, (n + 1) * TASKS_A_REPLY) }),
    ),
    members: range(MEMBERS).map((n) => ({
      name: `m${n}`,
      fresh_context: true,
      script: ({ task, step }) => task && scripts[task.slice(1)][step],
    })),
  };
}
