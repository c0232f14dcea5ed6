import { mkdirSync, rmSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { NO_USAGE } from '../../machines/shared/model.ts';
import { BlockedError, defineTool } from '../../src/index.ts';
import { call, complete, inTurn, write } from '../../src/testing/index.ts';
import { createLocalWorkspace } from '../../src/workspace/local-workspace.ts';
import { requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { intercepted, pathsOf, thinkForEver } from './support.ts';

/** A tool with side effects that runs until it is let go or interrupted. */
function slowTool() {
  const runs = [];
  const tool = defineTool({
    name: 'deploy',
    description: 'Takes its time.',
    schema: z.object({}),
    effect: 'write',
    run: () => new Promise((finish) => runs.push({ finish })),
  });
  return { tools: [tool], runs };
}

test('two resumes at once start the run once, and lose no call', async () => {
  const team = await stage({ study: [inTurn({ status: 401 }, 'Done.')] });
  const run = await team.start({}, { stayOpen: true, attended: true });
  await until(() => team.events('run_paused').length > 0);

  await Promise.all([run.resume(), run.resume()]);

  expect(await run.ended).toMatchObject({ outcome: 'done', unconfirmed_usd: 0 });
  expect(team.model.requests).toHaveLength(2);
});

test('a deadline that a resume has moved does not ring at its old time', async () => {
  const team = await stage({ study: [thinkForEver] });
  await (await team.start({ timeout: '1s' })).leave();

  let sync = () => {};
  const oldDeadlinePassed = new Promise((resolve) => {
    sync = resolve;
  });
  const journal = intercepted((await pathsOf(team)).directory, (_commit, write) =>
    oldDeadlinePassed.then(write),
  );

  setTimeout(sync, 1_300);
  const run = await team.resume({ timeout: '1h' }, { journal });

  expect(run.status().pause).toBeNull();
});

test('a model that rejects when it is interrupted does not strand its agent', async () => {
  let calls = 0;
  const model = {
    close() {},
    async call(_request, signal) {
      if (calls++ > 0) return { usage: NO_USAGE, content: [], continues: false };
      return new Promise((_, reject) => signal.addEventListener('abort', reject));
    },
  };
  const run = await (await stage({})).start({}, { model });
  await until(() => calls === 1);

  await run.act({ command: 'send', to: 'lead', text: 'Never mind.', interrupt: true });

  expect(await run.ended).toMatchObject({ outcome: 'done' });
});

test('a pause lets a write in flight finish, and holds the next call until the resume', async () => {
  const { tools, runs } = slowTool();
  const refusal = inTurn(() => until(() => runs.length > 0).then(() => ({ status: 402 })), '');
  const team = await stage({
    members: ['alice'],
    tasks: { ship: { script: [[call('deploy'), write('a.txt', 'a'), complete()]] } },
    lead: [refusal],
  });
  const run = await team.start({ team: 1 }, { tools });
  await until(() => team.events('run_paused').length > 0);

  runs[0].finish('Deployed.');
  expect(await run.ended).toMatchObject({ state: 'paused', tasks: [{ state: 'in_progress' }] });
  const status = await (await team.resume({}, { tools })).ended;

  expect(status.outcome).toBe('done');
  expect(team.repo.git('show', `${status.branch}:a.txt`)).toBe('a');
  expect(runs).toHaveLength(1);
  expect(requestsOf(team, 'alice')).toHaveLength(1);
});

test('a stop that comes while a pause waits for a call in flight finishes the run', async () => {
  const { tools, runs } = slowTool();
  const team = await stage({
    members: ['alice'],
    tasks: { ship: { script: [[write('a.txt', 'a'), call('deploy')]] } },
    lead: [() => until(() => runs.length > 0).then(() => ({ status: 402 }))],
  });
  const run = await team.start({ team: 1, grace: '1h' }, { tools });
  await until(() => team.events('run_paused').length > 0);

  const { state, tasks } = await run.stop();

  expect(state).toBe('finished');
  expect(team.repo.git('show', `${tasks[0].saved_work}:a.txt`)).toBe('a');
});

test('a command that comes while the owner is letting go is taken by the stopped run', async () => {
  let letGo = () => {};
  let isLeaving = false;
  const workspace = (options) =>
    Object.assign(createLocalWorkspace(options), {
      check: (_commit, _commands, _setup, signal) =>
        new Promise((_, reject) => {
          letGo = reject;
          signal.addEventListener('abort', () => {
            isLeaving = true;
          });
        }),
    });
  const team = await stage({ study: [thinkForEver] });
  const run = await team.start({ check: 'true' }, { workspace });
  await run.until(() => run.status().state === 'running');

  const leaving = run.leave();
  await until(() => isLeaving);
  const stored = await team.open();
  const lookedForOwner = vi.spyOn(stored, 'owner');
  const sending = stored.act({ command: 'send', to: 'lead', text: 'Hello.' });
  // It has been turned away, and has found the lock still held.
  await until(() => lookedForOwner.mock.settledResults[0]?.value);
  letGo();
  await Promise.all([leaving, sending]);

  expect(await stored.inbox('lead')).toMatchObject([{ content: 'Hello.' }]);
});

test('a journal that fails at the first commit of a resume gives the same error as later', async () => {
  const team = await stage({ study: [thinkForEver] });
  await (await team.start()).leave();

  const journal = intercepted((await pathsOf(team)).directory, async () => {
    throw new Error('No room.');
  });

  await expect(team.resume({}, { journal })).rejects.toThrow(BlockedError);
  expect(await (await team.open()).owner()).toBeUndefined();
});

test('a checkpoint that cannot be written does not spoil a finished run', async () => {
  const team = await stage({
    study: [async () => mkdirSync((await pathsOf(team)).checkpoint) ?? 'Done.'],
  });

  expect(await team.run()).toMatchObject({ outcome: 'done' });
});

test('work that was lost with its worktree is not submitted by the rest of its batch', async () => {
  const { tools, runs } = slowTool();
  const both = [write('a.txt', 'a'), write('b.txt', 'b'), complete()];
  const team = await stage({
    members: ['alice'],
    tasks: { ship: { script: [[both[0], call('deploy'), ...both.slice(1)], both] } },
  });
  const run = await team.start({ team: 1 }, { tools });
  await until(() => runs.length > 0);
  await run.leave();

  rmSync((await pathsOf(team)).worktree, { recursive: true });
  const { branch } = await (await team.resume({}, { tools })).ended;

  expect(team.repo.git('ls-tree', '--name-only', branch)).toBe('README.md\na.txt\nb.txt');
  expect(requestsOf(team, 'alice')[1].news).toContain('Your worktree was lost');
});

test('a worktree that is lost as it is submitted returns its task to the board', async () => {
  const team = await stage({
    members: ['alice'],
    tasks: { ship: { script: [[write('a.txt', 'a'), complete()], complete()] } },
  });
  const workspace = (options) =>
    Object.assign(createLocalWorkspace(options), {
      commitLease: () => Promise.reject(new BlockedError('Not now.')),
    });
  await team.run({ team: 1 }, { workspace });

  rmSync((await pathsOf(team)).worktree, { recursive: true });
  const { branch, tasks } = await (await team.resume()).ended;

  expect(tasks).toMatchObject([{ state: 'completed', attempts: 2 }]);
  expect(team.repo.git('show', `${branch}:a.txt`)).toBe('a');
});
