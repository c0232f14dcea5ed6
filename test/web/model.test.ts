import { expect, onTestFinished, test, vi } from 'vitest';
import { at, listed } from '../../machines/shared/addresses.ts';
import { CAPS } from '../../machines/shared/events.ts';
import { call, complete, write } from '../../src/testing/index.ts';
import { stateOf, statusOf, Tally, World } from '../../src/views/index.ts';
import { linesOf } from '../../src/web/page/model/lines.ts';
import { Recording } from '../../src/web/page/model/recording.ts';
import { Axis } from '../../src/web/page/timeline/axis.ts';
import { readFile } from '../../src/web/page/views/diff.ts';
import { nextCommands } from '../../src/web/page/views/outcome.ts';
import { layOut } from '../../src/web/page/views/task-layout.ts';
import { stage } from '../support/team.ts';
import { commitsOf } from './support.ts';

test('a seek in any direction, across keyframes, gives what a fold from the start gives', async () => {
  // No two rounds are alike, so that none can pass for a loop.
  const reads = Array.from({ length: 14 }, (_, round) =>
    Array(20).fill(call('read_file', { path: 'README.md', limit: round + 1 })),
  );
  const task = { read_only: true, script: [...reads, complete()] };
  const team = await stage({ members: ['ann', 'bob'], tasks: { a: task, b: task } });
  await team.run({ team: 2 });

  const recording = new Recording();
  const [world, tally] = [new World(), new Tally()];
  const expected = (await commitsOf(await team.open())).map((commit) => {
    recording.append(commit, Buffer.from(JSON.stringify(commit)));
    world.apply(commit);
    tally.apply(commit);
    return statusOf(world, tally);
  });

  const last = expected.length;
  expect(last).toBeGreaterThan(480);
  for (const seq of [last, 401, 400, 399, 1, 450, 451, 20, last, 400]) {
    expect(recording.frame(seq).status).toEqual(expected[seq - 1]);
  }
});

test('the keyframes of a run ten times the size copy no more than twenty times the tasks', () => {
  const clone = vi.spyOn(World.prototype, 'clone');
  onTestFinished(() => clone.mockRestore());

  function tasksCopied(count) {
    const task = { value: 'pending', context: {}, keys: [listed.chart('task')] };
    const actors = Object.fromEntries(Array.from({ length: count }, (_, n) => [`task:${n}`, task]));
    const recording = new Recording();

    clone.mockClear();
    for (let seq = 1; seq <= 10 * count; seq++) {
      const record = { seq, time: seq, clock: seq, live: true, ...(seq === 1 && { actors }) };
      recording.append(record, Buffer.alloc(0));
    }
    return clone.mock.calls.length * count;
  }

  expect(tasksCopied(10_000)).toBeLessThanOrEqual(20 * tasksCopied(1_000));
});

test('lines are whole however the stream is cut', async () => {
  const bytes = Buffer.from('één\n\ntwo 🎼\n');

  for (const size of [1, 2, 5, 100]) {
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
      bytes.subarray(n * size, (n + 1) * size),
    );
    const lines = [];
    for await (const some of linesOf(ReadableStream.from(chunks))) lines.push(...some);

    expect(lines.map((line) => Buffer.from(line).toString())).toEqual(['één', '', 'two 🎼']);
  }
});

test('a lane draws by the pixel, not by the commit, and keeps a long bar among short ones', () => {
  const times = Array.from({ length: 100_000 }, (_, n) => (n < 50_000 ? n : n + 100_000));
  const changes = times.map((_, n) => ({ seq: n + 1, value: n === 49_999 ? 'long' : 'short' }));
  const axis = new Axis(times, times.length, 200_000, { start: 0, end: 200_000 }, 1_000);
  const bars = axis.bars(changes);

  expect(bars.length).toBeLessThan(1_000);
  expect(bars.find(({ value }) => value === 'long').width).toBeCloseTo(490, 0);
  expect(axis.marks(changes, 10).length).toBeLessThan(100);
});

test('each task has a cell of its own, to the right of all that it waits for', () => {
  const tasks = Array.from({ length: 1_000 }, (_, n) => ({
    id: `t${n}`,
    blocked_by: [n + 300, n + 317].filter((other) => other < 1_000).map((other) => `t${other}`),
  }));
  const { cells, rows } = layOut(tasks);

  expect(rows).toBeLessThan(100);
  expect(new Set([...cells.values()].map(({ column, row }) => `${column} ${row}`)).size).toBe(
    1_000,
  );
  expect(
    tasks.filter(({ id, blocked_by }) =>
      blocked_by.some((other) => cells.get(other).column >= cells.get(id).column),
    ),
  ).toEqual([]);
});

test("a changed line that looks like a patch's header is still shown as a change", () => {
  const patch = [
    'diff --git a/a b.sql b/a b.sql',
    'index 1..2 100644',
    '--- a/a b.sql',
    '+++ b/a b.sql',
    '@@ -7 +7 @@',
    '--- old',
    '+++ new',
    '',
  ];

  expect(readFile({ patch: patch.join('\n') })).toMatchObject({
    path: 'a b.sql',
    lines: [
      { kind: 'removed', text: '-- old', before: 7 },
      { kind: 'added', text: '++ new', after: 7 },
    ],
  });
});

test.each(CAPS)(
  'a run that paused at its cap on %s is told to resume with a higher one',
  (reason) => {
    const status = { run: 'r1', pause: { reason }, approvals: [] };

    expect(nextCommands({ status }, 'paused')).toEqual([
      [expect.stringMatching(/^partitur resume r1 --[a-z-]+ [A-Z]+$/), 'goes on from here'],
    ]);
  },
);

test("the merge queue's lane shows work for as long as the queue has any", async () => {
  const script = [[write('broken', ''), complete()], call('fail_task', { reason: 'It fails.' })];
  const team = await stage({ members: ['ann'], tasks: { a: { script } } });
  await team.run({ team: 1, check: 'test ! -e broken', sandbox: 'off' });

  const recording = new Recording();
  const drawn = {};
  for (const commit of await commitsOf(await team.open())) {
    recording.append(commit, Buffer.from(JSON.stringify(commit)));
    const queue = commit.actors?.[at.mergeQueue];
    if (queue)
      drawn[stateOf(queue)] = recording.runIndex.activities.of(at.mergeQueue).at(-1)?.value;
  }
  expect(drawn).toMatchObject({ merging: 'git', checking: 'tool', confirming: 'tool', idle: null });
});
