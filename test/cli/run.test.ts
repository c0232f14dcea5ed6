import { execFileSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, complete, send, write } from '../../src/testing/index.ts';
import { tempDir } from '../support/repo.ts';
import { adds, never, requestsOf, until } from '../support/script.ts';
import { command, stage } from '../support/team.ts';

const oneTask = { members: ['ann'], tasks: { a: adds('a.txt') } };

test('the demo needs no key, says that it is scripted, and delivers a branch that passes its tests', async () => {
  const env = { PATH: process.env.PATH, HOME: tempDir(), PARTITUR_HOME: tempDir() };
  const { code, stdout } = await command(['demo'], { cwd: tempDir(), env }).ended;

  expect(code).toBe(0);
  expect(stdout).toMatch(/scripted[\s\S]*npm test failed[\s\S]*finished: done/);
  expect(stdout).toMatch(/`partitur` is: node .*partitur\.js/);

  const demos = join(env.PARTITUR_HOME, 'demos');
  const cwd = join(demos, readdirSync(demos)[0]);
  execFileSync('git', ['checkout', '--quiet', /partitur\/\S+/.exec(stdout)[0]], { cwd, env });
  expect(execFileSync(process.execPath, ['--test'], { cwd, env, encoding: 'utf8' })).toMatch(
    /agenda/,
  );
});

test('run shows progress, and ends with the tasks, the cost, the branch and the next command', async () => {
  const team = await stage(oneTask);
  const run = team.cli('run', '-', '--team', '1');
  run.child.stdin.end('A goal from a pipe.');
  const { code, stdout } = await run.ended;

  expect(code).toBe(0);
  expect(requestsOf(team, 'lead')[0].heard).toContain('A goal from a pipe.');
  expect(stdout).toMatch(
    /started a[\s\S]*a +completed +ann[\s\S]*partitur\/[\s\S]*unverified[\s\S]*\$0\.\d\d[\s\S]*partitur land/,
  );
});

test('log prints the same events as the live stream, and resume repeats a finished outcome with no key', async () => {
  const team = await stage(oneTask);
  const live = team.cli('run', 'Go.', '--team', '1', '--json');
  await live.ended;
  const calls = team.model.requests.length;

  const log = team.cli('log', '--json', '-f');
  await log.ended;
  expect(log.events()).toEqual(live.events());

  delete team.env.ANTHROPIC_API_KEY;
  const again = team.cli('resume', '--json');
  expect((await again.ended).code).toBe(0);
  expect(again.events()).toEqual(live.events('run_finished'));
  expect(team.model.requests).toHaveLength(calls);
});

test.each([
  ['tasks that nobody takes', { tasks: { a: {} } }, [], 1],
  ['a red check', oneTask, ['--team', '1', '--check', 'false'], 1],
  ['a Lead that refuses', { lead: [{ content: [], stop: 'refusal' }] }, [], 3],
  ['a team that nobody approved', oneTask, [], 3],
  ['a budget that is too small', oneTask, ['--budget', '0.01'], 4],
])("the end of the Lead's turn is no success with %s", async (_, script, flags, code) => {
  const team = await stage(script);

  expect((await team.cli('run', 'Go.', ...flags).ended).code).toBe(code);
});

test.each([
  [['run', 'Go.', '--teem', '3'], /unknown option '--teem'/],
  [['run', 'Go.', '--team', 'three'], /whole number/],
  [['run', 'Go.', '--timeout', 'soon'], /timeout: expected/],
  [['run', 'Go.', '--allow', 'Bash(npm'], /Bash\(npm/],
  [['run', '  '], /goal/],
  [['status'], /no runs/],
])('partitur %j is a usage error', async (args, message) => {
  const team = await stage(oneTask);

  expect(await team.cli(...args).ended).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
  expect(team.model.requests).toEqual([]);
});

test('no key and no repository each give one sentence', async () => {
  const team = await stage(oneTask);
  const outside = await command(['run', 'Go.'], { cwd: tempDir(), env: team.env }).ended;
  delete team.env.ANTHROPIC_API_KEY;
  const keyless = await team.cli('run', 'Go.').ended;

  expect(outside).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^[^\n]*git init[^\n]*\n$/),
  });
  expect(keyless).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^[^\n]*ANTHROPIC_API_KEY[^\n]*\n$/),
  });
});

test('text from a model cannot send escape codes to the terminal', async () => {
  const hostile = 'a\u001b[2Jb\u009b31m\rc\u0007';
  const team = await stage({
    members: ['ann'],
    tasks: {
      a: {
        subject: hostile,
        script: [[send('lead', hostile), write(hostile, 'x'), complete(hostile)]],
      },
    },
    lead: () => hostile,
  });
  const outputs = [
    await team.cli('run', 'Go.', '--team', '1').ended,
    await team.cli('status').ended,
  ];

  for (const { stdout } of outputs) {
    expect(stdout).toContain('[2Jb');
    expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  }
});

test('another terminal sees what is asked, answers it, writes, peeks and stops, through a private socket', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: [bash('touch made'), never] } },
  });
  const run = team.cli(
    'run',
    'Go.',
    '--team',
    '1',
    '--sandbox',
    'off',
    '--on-ask',
    'wait',
    '--json',
  );
  await until(() => run.events('approval_requested')[1]);

  const { directory } = (await team.open()).location;
  expect(statSync(directory).mode & 0o077).toBe(0);
  expect((await team.cli('status').ended).stdout).toMatch(
    /waiting for approval[\s\S]*req_2: ann asks .* touch made/,
  );
  expect(await team.cli('approve', 'req_9').ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('req_2'),
  });
  expect((await team.cli('approve', 'req_2').ended).code).toBe(0);

  await until(() => requestsOf(team, 'ann')[1]);
  await team.cli('send', 'ann', 'Hello.').ended;
  expect(JSON.parse((await team.cli('inbox', 'ann').ended).stdout)).toMatchObject({
    from: 'user',
    content: 'Hello.',
  });

  await team.cli('stop').ended;
  expect((await run.ended).code).toBe(1);
  expect((await team.cli('status').ended).stdout).toMatch(/Dead letters:\n +user to ann: Hello\./);
});

test('stop finishes a run whose process is gone, and saves its work', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: [write('draft', 'x'), never] } },
  });
  const run = team.cli('run', 'Go.', '--team', '1');
  await until(() => requestsOf(team, 'ann')[1]);
  run.child.kill('SIGKILL');
  await run.ended;

  expect((await team.cli('status').ended).stdout).toContain('its process is gone');
  expect((await team.cli('stop').ended).code).toBe(0);

  const { state, tasks } = JSON.parse((await team.cli('status', '--json').ended).stdout);
  expect(state).toBe('finished');
  expect(team.repo.git('show', `${tasks[0].saved_work}:draft`)).toBe('x');
});

test('resume on a finished run refuses a flag that asks for another verdict, and names any idle one', async () => {
  const { cli, run } = await stage(oneTask);
  await run({ team: 1, check: 'true', setup: 'true', budget: 5, sandbox: 'off' });
  const resume = (...flags) => cli('resume', ...flags).ended;

  for (const flags of [['--check', 'false'], ['--no-setup'], ['--review'], ['--model', 'haiku']]) {
    expect(await resume(...flags)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`so ${flags[0]} would change nothing`),
    });
  }
  expect(await resume('--budget', '9', '--max-tasks', '3', '--team', '1')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('--budget and --max-tasks'),
  });
  const same = ['--check', 'true', '--setup', 'true', '--budget', '5', '--sandbox', 'off'];
  expect(await resume(...same)).toMatchObject({ code: 0, stderr: '' });
});

test.each([
  [['run', 'Go.', '--max-tasks', '0'], '--max-tasks: must be more than 0\n'],
  [['resume', '--forward', '70000'], '--forward: must be at most 65535\n'],
  [['doctor', '--check', ' '], '--check: must not be blank\n'],
  [['worker', '--forward', 'x'], expect.stringContaining('Give a whole number')],
  [['run', 'Go.', '--team', '9'.repeat(20)], expect.stringMatching(/^--team: must be at/)],
])('a wrong value is named by its flag, in plain words: %s', async (args, stderr) => {
  const { cli } = await stage(oneTask);

  expect(await cli(...args).ended).toMatchObject({ code: 2, stderr });
});
