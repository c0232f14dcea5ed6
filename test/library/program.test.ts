import { expect, test } from 'vitest';
import { exitCodeOf, UsageError } from '../../src/index.ts';
import { call, complete, send, write } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';

const alice = { name: 'alice', role: 'developer', prompt: 'Write a.txt.' };
const finish = [write('a.txt', 'a\n'), complete('Written.')];

/** A model call that never answers. */
const hang = () => new Promise(() => {});

async function led(script, options = {}) {
  const team = await stage({ tasks: { 'alice-first': { script } } });
  return { ...team, run: await team.start({}, { lead: 'program', goal: undefined, ...options }) };
}

async function next(run, type) {
  for await (const letter of run.bus) if (letter.type === type) return letter;
}

test('a run that its program stops with every task completed is done, even in mid-talk', async () => {
  const script = ({ task }) => (task ? finish : hang());
  const { start, model } = await stage({ members: [{ name: 'alice', script }] });
  const run = await start({}, { lead: 'program' });

  const { task } = await run.teammates.spawn(alice);
  expect(await next(run, 'result')).toMatchObject({ from: 'alice', task });

  await run.bus.send('alice', 'Anything else?');
  await expect.poll(() => model.requests.length, { timeout: 30_000 }).toBe(2);

  expect(exitCodeOf(await run.stop())).toBe(0);
});

test('a run that is stopped while a model Lead still plans is not done', async () => {
  const { start } = await stage({ study: [hang] });
  const run = await start({}, { ending: 'manual' });

  expect(await run.stop()).toMatchObject({ outcome: 'failed' });
});

test('a run that its program stops with a task unfinished is not done', async () => {
  const { run } = await led([hang]);
  await run.teammates.spawn(alice);

  expect(await run.stop()).toMatchObject({ outcome: 'failed', tasks: [{ state: 'pending' }] });
});

test('peek consumes nothing, read acknowledges, and unread mail outlives the process', async () => {
  const { run, resume } = await led([finish]);
  await run.teammates.spawn(alice);
  await run.until(() => run.bus.peek().some(({ type }) => type === 'idle_notification'));

  const unread = [...run.bus.peek()];
  await run.leave();
  const { bus } = await resume();

  expect(await bus.read()).toEqual(unread);
  expect(await bus.read()).toEqual([]);
});

test('leaving the loop over the mail loses no letter', async () => {
  const { run } = await led([finish]);
  await run.teammates.spawn(alice);
  await run.until(() => run.bus.peek().length === 2);

  await next(run, 'result');

  expect(run.bus.peek()).toMatchObject([{ type: 'idle_notification' }]);
});

test('the loop over the mail ends with the run', async () => {
  const { run } = await led([]);
  const waiting = next(run, 'result');
  await run.stop();

  expect(await waiting).toBeUndefined();
});

test('a broadcast reaches each teammate, and its metadata reaches no model', async () => {
  const teammates = ['alice', 'bob'].map((name) => ({ ...alice, name }));
  const { run, model } = await led([], { teammates });

  await run.bus.broadcast('Use tabs.', { metadata: { ticket: 'T-7041' } });
  await run.bus.send('alice', 'Answer now.');
  await run.bus.send('bob', 'Answer now.');
  await expect
    .poll(
      () =>
        new Set(
          model.requests.filter(({ heard }) => heard.includes('Use tabs.')).map(({ who }) => who),
        ).size,
      { timeout: 30_000 },
    )
    .toBe(2);

  expect(JSON.stringify(model.requests.map(({ body }) => body))).not.toContain('T-7041');
});

test('the program reviews a plan that comes as mail', async () => {
  const { run } = await led([call('submit_plan', { plan: 'One file.' }), finish]);
  await run.teammates.spawn({ ...alice, require_plan: true });

  const { request, content } = await next(run, 'plan_approval_request');
  await run.approve(request);

  expect(content).toContain('One file.');
  expect((await next(run, 'result')).content).toContain('Written.');
});

test('shutdown resolves once the teammate has stopped and its work is saved', async () => {
  const team = await stage({
    tasks: { 'alice-first': { script: [write('a.txt', 'half\n'), hang] } },
  });
  const run = await team.start({ grace: '1s' }, { lead: 'program' });
  await run.teammates.spawn(alice);
  await expect.poll(() => team.model.requests.length, { timeout: 30_000 }).toBe(2);

  await run.teammates.shutdown('alice');

  expect(run.teammates.listAll()).toMatchObject([{ name: 'alice', state: 'SHUTDOWN' }]);
  expect(team.repo.git('show', `${run.status().tasks[0].saved_work}:a.txt`)).toBe('half');
});

test('a refused spawn or message names its cause and leaves nothing behind', async () => {
  const { run } = await led([hang]);
  await run.teammates.spawn(alice);

  await expect(run.teammates.spawn({ ...alice, name: 'lead' })).rejects.toThrow(/reserved/);
  await expect(run.teammates.spawn(alice)).rejects.toThrow(/name.*alice|alice.*(taken|team)/);
  await expect(run.teammates.spawn({ name: 'bob', role: 'developer' })).rejects.toThrow(/prompt/);
  await expect(run.teammates.spawn({ role: 'developer', prompt: 'Go.' })).rejects.toThrow(
    UsageError,
  );
  await expect(run.bus.send('alcie', 'Hello.')).rejects.toThrow(/alice/);

  expect(run.status().tasks).toHaveLength(1);
  expect(run.teammates.listAll()).toHaveLength(1);
});

test('a loop over the bus acknowledges a letter only once its body is done with it', async () => {
  const team = await led([
    [send('lead', 'First.'), send('lead', 'Second.'), send('lead', 'Third.')],
    hang,
  ]);
  const unread = async () =>
    (await (await team.open()).inbox('lead')).map(({ content }) => content);
  await team.run.teammates.spawn(alice);

  const handling = async () => {
    for await (const { content } of team.run.bus) {
      expect((await unread())[0]).toBe(content);
      if (content === 'Second.') throw new Error('The program fails.');
    }
  };
  await expect(handling()).rejects.toThrow('The program fails.');
  await team.run.leave();

  const resumed = await team.resume();
  expect((await next(resumed, 'message')).content).toBe('Second.');
  expect((await next(resumed, 'message')).content).toBe('Third.');
  expect(resumed.bus.peek()).toEqual([]);
  expect(await resumed.bus.read()).toEqual([]);
  expect(await unread()).toEqual([]);
});
