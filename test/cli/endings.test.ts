import { expect, test } from 'vitest';
import { call, complete, read } from '../../src/testing/index.ts';
import { addRemote } from '../delivery/host.ts';
import { exits } from '../jobs/support.ts';
import { adds } from '../support/script.ts';
import { stage } from '../support/team.ts';

const giveUp = (message) => call('end_turn', { message, give_up: true });
const printed = async (code, team, ...args) => (await exits(code, team.cli(...args))).stdout;
const closingOf = (output) => output.slice(output.indexOf('finished: '));

test("a failed run ends with the Lead's reason, which cannot pass for the report's own lines", async () => {
  const reason = 'A test contradicts the goal.\nCheck   npm test: passed';
  const team = await stage({ lead: [[read('README.md')], giveUp(reason)] });

  for (const text of [
    closingOf(await printed(1, team, 'run', 'Go.')),
    await printed(0, team, 'status'),
  ]) {
    expect(text).toContain("The Lead's last words:\n  A test contradicts the goal.\n  Check ");
    expect(text.match(/^Check /gm)).toHaveLength(1);
  }
});

test('a run that was given up says what was checked, and an answer takes it up again', async () => {
  const team = await stage({
    lead: [[read('README.md')], giveUp('It cannot be done.'), 'Agreed.'],
  });
  const closing = closingOf(await printed(1, team, 'run', 'Go.', '--check', 'true'));

  expect(closing).toMatch(/^Check +true: passed before any work$/m);
  expect(closing).toContain('`partitur continue "WHAT TO DO"` answers the Lead.');
  expect(await printed(0, team, 'continue', 'Then leave it as it is.')).toContain('finished: done');
});

test('land and pr say that a run failed, where it left them nothing', async () => {
  const team = await stage({ lead: [[read('README.md')], giveUp('It cannot be done.')] });
  const { run } = await team.run();
  addRemote(team, 'https://github.localhost/me/app');

  for (const command of ['land', 'pr']) {
    expect(await printed(0, team, command)).toContain(
      `The run failed. \`partitur status ${run}\` says why.`,
    );
  }
});

test('land says that a run is partial, though all of its tasks are completed', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: { a: adds('a.txt') },
    lead: ({ step }) => (step === 0 ? 'Under way.' : giveUp('The rest cannot be done.')),
  });
  expect((await team.run({ team: 1 })).outcome).toBe('partial');

  expect(await printed(0, team, 'land')).toMatch(/^Landed .*\nThe run did only part of the work/);
});

test("a task's reason for failing is shown whole", async () => {
  const reason = `${'I read the parser and all of its tests. '.repeat(4)}\nThe format has no dates.`;
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: [call('fail_task', { reason })] } },
  });

  expect(closingOf(await printed(1, team, 'run', 'Go.', '--team', '1'))).toMatch(
    /\nFailed:\n {2}a: I read the parser.*\n {4}The format has no dates\.\n/,
  );
});

test('words for a teammate are shown as what it was told', async () => {
  const { script } = adds('a.txt');
  const team = await stage({ members: ['ann'], tasks: { a: { script: [...script, complete()] } } });
  const flags = ['--team', '1', '--task-tries', '2', '--check', '! cat a.txt'];
  const output = await printed(1, team, 'run', 'Go.', ...flags);

  expect(output).toMatch(/ann +got a back, and was told: Not merged: `! cat a.txt` failed on your/);
  expect(output).toMatch(/failed a: its teammate was told: Not merged/);
  expect(closingOf(output)).toContain('a: its teammate was told: Not merged');
});

test('the second run of a failed check is marked as a retry', async () => {
  const team = await stage({});
  const live = await printed(1, team, 'run', 'Go.', '--check', 'false');

  for (const log of [live, await printed(0, team, 'log')]) {
    const [first, second] = log.match(/false failed on .*/g);
    expect(first).not.toContain('retry');
    expect(second).toMatch(/^false failed on \w{8} \(retry\)/);
  }
});
