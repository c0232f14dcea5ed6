import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { call, inTurn, send } from '../../src/testing/index.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { writeFiles } from '../support/repo.ts';
import {
  adds,
  commitsOf,
  filesOn,
  mailOf,
  requestsOf,
  statesOf,
  until,
} from '../support/script.ts';
import { done, isRunning, MODEL, on, stageProgram, thinks } from './support.ts';

const approving = ({ mail }) => {
  const plan = mail.find(({ type }) => type === 'plan_approval_request');
  return plan && call('review_plan', { request_id: plan.request, approve: true });
};
/** The scripted model takes whoever is offered no team tool for a subagent. */
const programsCalls = (team) => requestsOf(team, 'subagent');
const nap = () => `sleep 9${Math.floor(Math.random() * 1e6)}`;

describe.runIf(needsBubblewrap('The tests of agent programs'))('an agent program', () => {
  test('works beside a model, mends a red check in its own session, and shows in the log', async () => {
    const team = await stageProgram(
      [
        on('task="a"', thinks(), { say: 'Writing.' }, { sh: 'echo bad > a.txt' }, done(), thinks()),
        on('result of your complete_task', { sh: 'echo good > a.txt' }, done('Wrote a.txt.')),
      ],
      {
        members: [{ name: 'ann', model: 'agent:pal', task_id: 'a' }, 'bob'],
        tasks: { a: {}, b: adds('b.txt') },
      },
    );
    const status = await team.run({ check: '! grep -s bad a.txt' });

    expect(status).toMatchObject({ outcome: 'done' });
    expect(filesOn(team, status.branch)).toEqual(['README.md', 'a.txt', 'b.txt']);
    expect(new Set(team.log('prompt').map(({ session }) => session)).size).toBe(1);
    expect(team.prompts()[1]).not.toContain('<assignment');

    // The call after the hand-in could only have said that it was done.
    expect(programsCalls(team)).toHaveLength(1);
    expect(team.events('model_call').filter(({ from }) => from === 'ann')).toMatchObject([
      { model: MODEL, cost_usd: expect.toSatisfy((usd) => usd > 0) },
    ]);
    expect(team.events('task_progress')).toContainEqual(
      expect.objectContaining({
        from: 'ann',
        task: 'a',
        tool: 'bash',
        summary: 'echo bad > a.txt',
      }),
    );
    const entries = JSON.stringify((await commitsOf(await team.open())).map((one) => one.entries));
    expect(entries).toContain('Writing.');
    expect(entries).not.toContain('A replay of the past.');
  });

  test('guarantee 14: cannot write while a plan is due, even if it never asks', async () => {
    const team = await stageProgram(
      [
        on(
          'task="a"',
          { sh: 'echo early > early.txt; echo early >> README.md' },
          { sh: 'true', ask: true },
          { team: 'submit_plan', input: { plan: 'Write a.txt.' } },
          { sh: 'echo eager > eager.txt' },
        ),
        on('result of your submit_plan', { sh: 'echo a > a.txt', ask: true }, done()),
      ],
      { member: { require_plan: true }, lead: approving },
    );
    const { branch } = await team.run();

    expect(team.log('command').map(({ text }) => text)).toEqual([
      expect.stringContaining('Read-only file system'),
      'Refused.',
      expect.stringContaining('Read-only file system'),
      '',
    ]);
    expect(team.repo.git('diff', '--name-only', 'HEAD', branch)).toBe('a.txt');
  });

  test('guarantee 14: is ended when the Lead asks for a plan in mid-prompt', async () => {
    const sleep = nap();
    const team = await stageProgram(
      [
        on(
          'task="a"',
          { team: 'send_message', input: { to: 'lead', content: 'Hi.' } },
          { sh: sleep },
        ),
        on('plan', { sh: 'touch late' }, { team: 'fail_task', input: { reason: 'No.' } }),
      ],
      {
        lead: ({ mail }) =>
          mail.some(({ content }) => content === 'Hi.')
            ? until(() => isRunning(sleep)).then(() => call('request_plan', { teammate: 'ann' }))
            : undefined,
      },
    );
    await team.run();

    expect(team.log('command')).toMatchObject([{ command: 'touch late', status: 1 }]);
    expect(isRunning(sleep)).toBe(false);
  });

  test('guarantee 18: a call that does not fit the budget is never sent, and a resume goes on', async () => {
    const team = await stageProgram([
      on('task="a"', { say: 'On it.' }, thinks('x'.repeat(100_000)), { say: 'Gave up.' }),
      on('cut short', { sh: 'touch a.txt' }, done()),
    ]);
    const paused = await team.run({ teamBudget: 0.2 });

    expect(paused.pause.reason).toBe('team_budget');
    expect(programsCalls(team)).toEqual([]);
    expect(statesOf(paused)).toEqual({ a: 'in_progress' });

    expect((await (await team.resume({ teamBudget: 5 })).ended).outcome).toBe('done');
  });

  test('guarantee 29: a model with no price is not called', async () => {
    const team = await stageProgram([on('task="a"', { model: 'claude-next', text: 'Hello.' })]);

    expect((await team.run()).pause.message).toContain('claude-next, which has no known price');
    expect(programsCalls(team)).toEqual([]);
  });

  test("guarantee 30: a provider's refusal pauses the run, though the program ends its turn as usual", async () => {
    const team = await stageProgram(
      [
        on('task="a"', thinks(), { say: 'An error.' }),
        on('cut short', thinks(), { sh: 'touch a.txt' }, done()),
      ],
      { subagent: [inTurn({ status: 401 }, 'Fine.')] },
    );

    expect((await team.run()).pause.reason).toBe('account');
    expect((await (await team.resume()).ended).outcome).toBe('done');
  });

  test('has no key, no hidden file and no other way out, and the team knows it by its secret', async () => {
    const team = await stageProgram([], { files: { 'secret.txt': 'The word is plum.\n' } });
    const steps = [
      { sh: 'env; cat /proc/*/environ secret.txt' },
      { sh: `echo > /dev/tcp/127.0.0.1/${new URL(team.model.url).port}` },
      { ...done('Forged.'), secret: 'Bearer another' },
      { team: 'create_tasks', input: { tasks: [] } },
      done(),
    ];
    team.config.agents.pal.env.SCRIPT = JSON.stringify({ rules: [on('task="a"', ...steps)] });
    await team.run({ deny: ['Read(secret.txt)'] });

    const [seen, connected] = team.log('command');
    expect(seen.text).toContain('ANTHROPIC_API_KEY=');
    expect(seen.text).not.toContain(team.env.ANTHROPIC_API_KEY);
    expect(seen.text).not.toContain('plum.\n');
    expect(connected.status).toBe(1);
    expect(team.log('tool').slice(0, 2)).toMatchObject([
      { status: 403 },
      { text: expect.stringContaining('no such tool') },
    ]);
  });

  test('guarantee 17: what no rule settles is asked of the user, once', async () => {
    const fetches = (word) => ({ sh: `echo ${word}`, kind: 'fetch', ask: true });
    const team = await stageProgram([on('task="a"', fetches('one'), fetches('two'), done())]);
    const run = await team.start({ onAsk: 'wait' });

    const asked = (count) =>
      until(() => team.events('approval_requested').filter((one) => one.operation)[count]);
    expect((await asked(0)).operation).toContain('echo one');
    await run.approve((await asked(0)).approval);
    await run.deny((await asked(1)).approval);
    await run.ended;

    expect(team.log('command').map(({ text }) => text)).toEqual(['one\n', 'Refused.']);
  });

  test('guarantee 19: after kill -9 no process is left, and its session is told what is unknown', async () => {
    const sleep = nap();
    const team = await stageProgram([
      on('task="a"', { sh: `echo once >> a.txt; setsid ${sleep} & ${sleep}` }),
      on('outcome is unknown', done()),
    ]);
    writeFileSync(join(team.repo.root, 'partitur.json'), JSON.stringify(team.config));
    team.repo.git('add', '.');
    team.repo.git('commit', '-m', 'Name the program');

    const first = team.cli('run', 'Build it.', '--trust', '--json');
    await until(() => isRunning(sleep) && first.events('task_progress').length > 0);
    first.child.kill('SIGKILL');
    await first.ended;
    await until(() => !isRunning(sleep));
    const { branch, outcome } = await (await team.resume()).ended;

    expect(outcome).toBe('done');
    expect(team.repo.git('show', `${branch}:a.txt`)).toBe('once');
    expect(team.prompts()[1]).toContain('- bash echo once >> a.txt');
    expect(new Set(team.log('prompt').map(({ session }) => session)).size).toBe(1);
  });

  test('guarantee 16: an interrupt cancels a prompt, and a stop leaves no process', async () => {
    const sleep = nap();
    const team = await stageProgram([
      on('task="a"', { say: 'Thinking.' }, { sh: 'true' }, { hang: true }),
      on('Use tabs.', { sh: `touch saved.txt; ${sleep}` }),
    ]);
    const run = await team.start({ grace: '1s' });

    await until(() => team.log('command').length > 0);
    await run.act({ command: 'send', to: 'ann', text: 'Use tabs.', interrupt: true });
    await until(() => isRunning(sleep));
    await run.stop();
    await run.ended;

    expect(isRunning(sleep)).toBe(false);
    expect(filesOn(team, team.events('task_returned')[0].saved)).toContain('saved.txt');
  });

  test('answers mail with no task from a read-only tip', async () => {
    const team = await stageProgram(
      [on('What is here?', { sh: 'cat README.md; touch x' }, { say: 'A sample.' })],
      { tasks: {}, lead: [send('ann', 'What is here?')] },
    );
    await team.run();

    expect(team.log('command')[0].text).toMatch(/A sample\.\n.*Read-only file system/);
    expect(mailOf(team, 'lead')).toContainEqual(
      expect.objectContaining({ from: 'ann', content: 'A sample.' }),
    );
  });

  test('that cannot load a session is told its brief and its task again', async () => {
    const team = await stageProgram(
      [on('task="a"', { sh: 'touch a.txt' }, { exit: 1 }), on('could not be loaded', done())],
      { script: { loads: false } },
    );

    expect((await team.run()).outcome).toBe('done');
    expect(team.prompts()[1]).toMatch(/You are ann[\s\S]*<assignment task="a"/);
  });

  test('that cannot start pauses the run with its own words, and fails no task', async () => {
    const team = await stageProgram([]);
    team.config.agents.pal.args = [
      '-e',
      'console.log("Sign in."); console.error("Needs Node 99."); process.exit(7)',
    ];
    const status = await team.run();

    expect(status.pause.message).toContain(
      'agent:pal could not take its prompt: It exited with code 7.',
    );
    expect(status.pause.message).toContain('Sign in.');
    expect(status.pause.message).toContain('Needs Node 99.');
    expect(statesOf(status)).toEqual({ a: 'in_progress' });
  });

  test("that could not reach the team's tools is given no prompt", async () => {
    const team = await stageProgram([], { script: { http: false } });

    expect((await team.run()).pause.message).toContain('does not offer MCP over HTTP');
    expect(team.prompts()).toEqual([]);
  });

  test('that prints something else without end is given up at once', async () => {
    const team = await stageProgram([]);
    team.config.agents.pal = { command: 'yes', provider: 'anthropic' };
    const { message } = (await team.run()).pause;

    expect(message).toContain('is not the Agent Client Protocol');
    expect(message.split('\n').length).toBeLessThan(30);
  });

  test('that hangs is started again, and the user is told', async () => {
    const team = await stageProgram([
      on('task="a"', { say: 'Thinking.' }, { hang: true }),
      ...Array(3).fill(on('cut short', { sh: 'touch a.txt' }, done())),
    ]);

    expect((await team.run({ idleTimeout: '3s' })).outcome).toBe('done');
    expect(team.events('waiting')[0]).toMatchObject({
      from: 'ann',
      reason: expect.stringContaining('It did nothing for 3 s'),
    });
  });

  test('shows no part of a secret, however it is cut, coloured or misplaced', async () => {
    const secret = 'sk_live_9f8e7d6c5b4a39281706f5e4d3c2b1a0';
    const [head, tail] = [secret.slice(0, 12), secret.slice(12)];
    const team = await stageProgram([
      on(
        'task="a"',
        { say: `It is ${head}` },
        { say: tail },
        { print: JSON.stringify({ jsonrpc: '2.0', id: secret, result: {} }) },
        { sh: 'touch a.txt; echo $TOKEN | grep --color=always 9f8e' },
        { sh: `echo ${'x'.repeat(100)} ${secret}`, kind: 'fetch', ask: true },
        thinks(`${head}\x1b[m${tail}`),
        done(),
      ),
    ]);
    team.env.TOKEN = secret;
    const printed = vi.spyOn(console, 'error');
    onTestFinished(() => printed.mockRestore());

    const streamed = [];
    const run = await team.start({ env: ['TOKEN'] });
    run.on('text', (agent, delta) => agent === 'ann' && streamed.push(delta));
    expect((await run.ended).outcome).toBe('done');

    // The settings hold the stand-in's script.
    const records = (await commitsOf(await team.open())).map(({ notes, ...rest }) => [
      rest,
      { ...notes, settings: null },
    ]);
    expect(JSON.stringify([records, programsCalls(team), printed.mock.calls])).not.toContain(
      'sk_live',
    );
    expect(streamed).toEqual(['It is [masked secret]']);
  });

  const repeating = (...steps) => [on('task="a"', ...Array(12).fill(steps).flat(), { hang: true })];

  test.each([
    ['a call of its own', repeating({ sh: 'cat README.md' })],
    ['a team tool', repeating({ team: 'list_tasks' })],
    ['a refused claim', Array(12).fill(on('', { team: 'claim_task', input: { task_id: 'b' } }))],
  ])('that repeats %s is stopped', async (_, rules) => {
    const team = await stageProgram(rules);
    await team.run();

    expect(team.events('task_failed')[0].reason).toContain('stopped in a loop');
  });

  test('that hands in one task after another with the same words is in no loop', async () => {
    const tasks = Object.fromEntries([...'abcdefghijk'].map((id) => [id, { read_only: true }]));
    const team = await stageProgram(Array(11).fill(on('<assignment', done())), { tasks });

    expect((await team.run()).outcome).toBe('done');
  });

  test('guarantee 26: hears of an ignored file that it wrote', async () => {
    const team = await stageProgram(
      [
        on(
          'task="a"',
          { sh: 'echo a | tee a.txt $(echo ke)pt.gen', kind: 'edit', path: 'kept.gen' },
          done(),
        ),
        on('kept.gen', done()),
      ],
      { files: { '.gitignore': '*.gen\n' } },
    );

    expect((await team.run()).outcome).toBe('done');
    expect(team.prompts()[1]).toContain('kept.gen');
  });

  test('with its own sign-in is not metered, and is capped in turns', async () => {
    const token = 'tok_4f9a1c77e2b85d30a6c4';
    const team = await stageProgram([
      on('task="a"', { sh: 'cp ~/.pal/auth.json copy.json; env' }, done()),
      on('copy.json', { sh: 'rm copy.json' }, done()),
    ]);
    vi.stubEnv('HOME', team.env.HOME);
    onTestFinished(() => vi.unstubAllEnvs());
    writeFiles(team.env.HOME, { '.pal/auth.json': JSON.stringify({ access_token: token }) });

    const warnings = [];
    const config = { ownSignIn: { pal: [join(team.env.HOME, '.pal/auth.json')] }, maxTurns: 1 };
    const paused = await team.run(config, { onWarning: (text) => warnings.push(text) });

    expect(warnings.join()).toMatch(/not counted/);
    expect(paused).toMatchObject({ pause: { reason: 'turns' }, cost_usd: null });
    expect(team.log('command')[0]).toMatchObject({ status: 0 });
    expect(team.log('command')[0].text).not.toContain('ANTHROPIC');
    expect(team.events('task_rejected')[0].reason).toContain('copy.json');
    expect((await (await team.resume({ maxTurns: 2 })).ended).outcome).toBe('done');
  });
});
