import { expect, test } from 'vitest';
import { protocol as definition, firstDirectives } from '../../machines/protocol.ts';
import { lostEffects } from '../../src/kernel/recovery.ts';
import { compile, step } from '../../src/kernel/step.ts';
import { World } from '../../src/kernel/world.ts';
import { ask, planRequests } from '../../src/run/requests.ts';
import { DEFAULT_SETTINGS } from '../../src/run/settings/settings.ts';

const protocol = compile(definition);

function input(causes, clock = 0) {
  return { causes, time: 0, clock, live: true };
}

function commit(world, causes, clock) {
  const result = step(protocol, world, input(causes, clock));
  world.apply(JSON.parse(JSON.stringify(result.commit)));
  return result;
}

function runningWorld(taskCount) {
  const world = new World();
  const tasks = Array.from({ length: taskCount }, (_, n) => ({
    id: `t${n}`,
    subject: 's',
    description: 'd',
  }));

  commit(
    world,
    firstDirectives({ id: 'r', branch: 'b', base: 'c' }, '', {
      ...DEFAULT_SETTINGS,
      lead: 'program',
      ending: 'manual',
    }),
  );
  commit(world, [{ type: 'outcome', address: 'run', seq: 1, event: { type: 'PREPARED' } }]);
  commit(world, planRequests(world, { tasks }, String));
  return world;
}

const hire = (world) =>
  planRequests(world, { teammates: [{ name: 'ann', role: 'developer', prompt: 'Work.' }] }, String);

test('step leaves the world as it was, and gives the same commit every time', () => {
  const world = runningWorld(3);
  const describe = () =>
    JSON.stringify([[...world.actors], [...world.notes], world.under('#task.pending')]);
  const before = describe();

  const first = step(protocol, world, input(hire(world)));

  expect(describe()).toBe(before);
  expect(step(protocol, world, input(hire(world)))).toEqual(first);
});

test('a claim changes the task and its teammate in one commit, whose size does not depend on the board', () => {
  const [small, large] = [3, 1_000]
    .map(runningWorld)
    .map((world) => commit(world, hire(world)).commit);

  expect(small.actors['task:t0'].context.owner).toBe('ann');
  expect(small.actors['teammate:ann'].context.task).toBe('t0');
  expect(large).toEqual(small);
});

test('an outcome for an effect that was replaced changes nothing', () => {
  const world = runningWorld(1);
  const { seq } = commit(world, hire(world)).commit;
  const changes = { addBlockedBy: [], description: null };
  commit(world, [ask('board', { type: 'UPDATE_TASK', task: 't0', changes, action: 'release' })]);

  const stale = commit(world, [
    { type: 'outcome', address: 'task:t0', seq, event: { type: 'LEASE_OPENED' } },
  ]);

  expect(stale.commit.actors).toBeUndefined();
  expect(world.effects.get('task:t0').effect.kind).toBe('lease.close');
});

test("a chart's delay is stored as a deadline in running time, and fires from the stored state", () => {
  const world = runningWorld(1);
  commit(world, hire(world));
  commit(world, [ask('teammate:ann', { type: 'REQUEST_SHUTDOWN' })], 5_000);

  const [[timer, { due }]] = world.timers;
  expect(due).toBe(5_000 + DEFAULT_SETTINGS.graceMs);

  commit(world, [{ type: 'timeout', timer }], due);
  expect(world.actor('shutdown:req_stop-ann-1').value).toBe('forced');
});

test('guarantee 1: an approval that is not used in its lifetime starts nobody', () => {
  const world = runningWorld(1);
  const [proposal, spawn] = hire(world);
  commit(world, [proposal]);

  const [[timer]] = world.timers;
  commit(world, [{ type: 'timeout', timer }]);

  expect(commit(world, [spawn]).answers).toMatchObject([
    { isError: true, text: expect.stringContaining('expired') },
  ]);
  expect(world.actor('teammate:ann')).toBeUndefined();
});

test('an abort does not reach the call that starts after it in the same record', () => {
  const world = runningWorld(1);
  const { seq } = commit(world, hire(world)).commit;
  commit(world, [{ type: 'outcome', address: 'task:t0', seq, event: { type: 'LEASE_OPENED' } }]);

  const { aborted = [], effects } = commit(world, [
    { type: 'send', to: 'task:t0', event: { type: 'REBUILT' } },
    ...lostEffects(world),
  ]).commit;

  expect([aborted, effects['turn:ann'].effect.kind]).toEqual([[], 'model.call']);
});
