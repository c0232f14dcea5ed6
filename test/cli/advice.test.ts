import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, call, complete } from '../../src/testing/index.ts';
import { connect } from '../acp/support.ts';
import { exits } from '../jobs/support.ts';
import { tempDir } from '../support/repo.ts';
import { adds, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const oneTask = { members: ['ann'], tasks: { a: adds('a.txt') } };
const printed = async (team, ...args) => (await exits(0, team.cli(...args))).stdout;

test('advice about an earlier run names it, since the latest has a req_1 too', async () => {
  const team = await stage(oneTask);
  const { run } = await team.run();
  await team.run();

  const status = await printed(team, 'status', run);
  expect(status).toContain(`\`partitur approve ID --run ${run}\``);
  expect(status).toContain(`\`partitur approve req_1 --run ${run}\``);
  expect(status).toContain(`\`partitur resume ${run}\``);

  for (const args of [['approve', 'req_1'], ['sync']]) {
    expect(await printed(team, ...args, '--run', run)).toContain(`\`partitur resume ${run}\``);
  }
});

test('clean refuses a run together with --all, which would discard the work of the others', async () => {
  const team = await stage(oneTask);
  const { run } = await team.run();

  const { stderr } = await exits(2, team.cli('clean', run, '--all', '--discard'));
  expect(stderr).toBe('Name a run or give --all, not both.\n');
});

test('what is invisible in a request is spelled out wherever it is asked', async () => {
  const script = [bash('touch a\u200Bb'), complete()];
  const team = await stage({ members: ['ann'], tasks: { a: { script } } });
  const shown = 'touch a\\u{200b}b';
  const outputs = [];

  const editor = await connect(team, async ({ toolCall }) => {
    if (!toolCall.title.includes('touch')) return 'allow_once';

    outputs.push(await printed(team, 'status'), await printed(team, 'log'));
    outputs.push(toolCall.title, toolCall.content[0].content.text);
    return 'allow_once';
  });
  await editor.prompt(await editor.begin(), 'Go.');

  expect(outputs).toEqual(Array(4).fill(expect.stringContaining(shown)));
});

test('JSON carries control characters as escapes, so that it is safe in a terminal', async () => {
  const text = 'a\u009b2Jb\u202Ec\u007f';
  const team = await stage(oneTask);
  const live = await exits(3, team.cli('run', text, '--json'));
  const others = await Promise.all(
    ['status', 'log', 'runs'].map((command) => printed(team, command, '--json')),
  );
  for (const output of [live.stdout, ...others]) {
    expect(output).not.toMatch(/[^\P{Cc}\n]|\u202E/u);
  }
  expect(JSON.parse(others[0]).goal).toBe(text);
});

test("sync says so if the run's process dies before it answers", async () => {
  const folder = tempDir();
  const [began, mayEnd] = [join(folder, 'began'), join(folder, 'may-end')];
  const check = `touch ${began}; while [ -e ${began} -a ! -e ${mayEnd} ]; do sleep 0.05; done`;
  const team = await stage({});
  const owner = team.cli('run', 'Go.', '--check', check, '--sandbox', 'off');
  await until(() => existsSync(began));

  const stored = await team.open();
  const sync = team.cli('sync');
  await until(async () => (await stored.read()).world.actor('merge-queue').context.catchUp);
  owner.child.kill('SIGKILL');

  const { stderr } = await exits(3, sync);
  writeFileSync(mayEnd, '');
  expect(stderr).toMatch(/^The run's process ended before it replied\. .*\n$/);
});

test('doctor --check removes its worktree when its terminal is closed', async () => {
  const folder = tempDir();
  const began = join(folder, 'began');
  const check = `pwd > ${folder}/at; touch ${began}; while [ -e ${began} ]; do sleep 0.05; done`;
  const team = await stage({});
  const doctor = team.cli('doctor', '--check', check, '--sandbox', 'off');
  await until(() => existsSync(began));

  doctor.child.kill('SIGHUP');
  await doctor.ended;
  expect(existsSync(readFileSync(join(folder, 'at'), 'utf8').trim())).toBe(false);
});

test("/cost has the reviewer's share", async () => {
  const review = { result: 'Read.', findings: [], goal_is_met: true, special_cases_tests: false };
  const team = await stage({ ...oneTask, reviewer: [call('submit_review', review)] });
  const { run } = await team.run({ team: 1, review: true });

  const editor = await connect(team);
  await editor.load(run);
  await editor.prompt(run, '/cost');
  expect(editor.said()).toMatch(/lead\.review +1 +\$/);
});
