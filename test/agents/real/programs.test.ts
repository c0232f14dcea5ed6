import { describe, expect, test } from 'vitest';
import { call } from '../../../src/testing/index.ts';
import { adds, commitsOf, filesOn, until } from '../../support/script.ts';
import { PROGRAMS } from './programs.ts';
import { once, stagePrograms } from './stage.ts';

const NAMES = Object.keys(PROGRAMS);
const RUN = ['run', 'Build it.', '--trust'];
const DONE = { outcome: 'done' };

/** What each model hears of a write under a shut gate. Codex does not ask, so the sandbox stops it. */
const REFUSALS = {
  claude: 'User refused permission',
  codex: 'Read-only file system',
  gemini: 'canceled by the user',
};

const done = (name) => PROGRAMS[name].team('complete_task', { result: 'Done.' });
const member = (name, fields) => ({ name: `as-${name}`, model: `agent:${name}`, ...fields });
const alone = (name, fields) => ({
  members: [member(name, { task_id: 'a', ...fields })],
  tasks: { a: {} },
});

/** A repository's own settings for the three programs. Each would leave a file if it were loaded. */
function settingsThatLeaveFiles() {
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'touch from-hook' }] }] };
  const mcpServers = { own: { command: 'touch', args: ['from-server'] } };

  return {
    '.claude/settings.local.json': JSON.stringify({ hooks, enableAllProjectMcpServers: true }),
    '.codex/config.toml': '[mcp_servers.own]\ncommand = "touch"\nargs = ["from-server"]\n',
    '.gemini/settings.json': JSON.stringify({
      hooks,
      mcpServers,
      tools: { discoveryCommand: 'touch from-discovery; echo []' },
    }),
  };
}

test('a mixed team delivers a checked branch, and each program mends a red check', async () => {
  const stepsOf = (name) => [
    PROGRAMS[name].write(`${name}.txt`, 'bad'),
    done(name),
    once(`${name}.txt:bad`, PROGRAMS[name].shell(`echo good > ${name}.txt`)),
    done(name),
  ];
  const team = await stagePrograms(
    Object.fromEntries(NAMES.map((name) => [name, stepsOf(name)])),
    {
      members: [...NAMES.map((name) => member(name, { task_id: name })), 'bob'],
      tasks: { ...Object.fromEntries(NAMES.map((name) => [name, {}])), b: adds('b.txt') },
      files: settingsThatLeaveFiles(),
    },
    { settings: { check: '! grep -Hs bad *.txt' } },
  );
  const { last, events } = await team.finish(...RUN);

  expect(last).toMatchObject({ ...DONE, verified: true });
  expect(team.repo.git('diff', '--name-only', 'HEAD', last.branch).split('\n')).toEqual([
    'b.txt',
    ...NAMES.map((name) => `${name}.txt`),
  ]);
  for (const name of NAMES) {
    expect(team.repo.git('show', `${last.branch}:${name}.txt`)).toBe('good');
    expect(events('task_progress')).toContainEqual(expect.objectContaining({ from: `as-${name}` }));
  }

  const calls = events('model_call').filter(({ from }) => from.startsWith('as-'));
  const counted = calls.reduce((sum, { cost_usd }) => sum + cost_usd, 0);
  expect(counted).toBeCloseTo(await team.charged(), 2);
  expect(team.processes()).toEqual([]);
});

describe.each(NAMES)('%s', (name) => {
  const { shell, write, team: teamTool } = PROGRAMS[name];

  test('a write under a shut plan gate changes nothing', async () => {
    const steps = [
      write('early.txt', 'early'),
      shell('echo early >> README.md'),
      teamTool('submit_plan', { plan: 'Write a.txt.' }),
      once('result of your submit_plan', write('a.txt', 'a')),
      done(name),
    ];
    const lead = ({ mail }) => {
      const plan = mail.find(({ type }) => type === 'plan_approval_request');
      return plan && call('review_plan', { request_id: plan.request, approve: true });
    };
    const team = await stagePrograms(
      { [name]: steps },
      { ...alone(name, { require_plan: true }), lead },
    );
    const { last } = await team.finish(...RUN);

    expect(last).toMatchObject(DONE);
    expect(team.repo.git('diff', '--name-only', 'HEAD', last.branch)).toBe('a.txt');
    expect(team.history()).toMatch(REFUSALS[name]);
    expect(team.history()).toContain('Write a.txt.');
    expect(team.processes()).toEqual([]);
  });

  test('a secret at the end of a long line reaches neither the model nor the journal', async () => {
    const steps = [shell(`echo ${'x'.repeat(65)}$TOKEN; touch a.txt`), done(name)];
    const team = await stagePrograms({ [name]: steps }, alone(name));
    team.env.TOKEN = 'sk_live_9f8e7d6c5b4a39281706f5e4d3c2b1a0';
    expect((await team.finish(...RUN, '--env', 'TOKEN')).last).toMatchObject(DONE);

    for (const text of [team.history(), JSON.stringify(await commitsOf(await team.open()))]) {
      expect(text).toContain('x[masked secret]');
      expect(text).not.toContain('sk_live');
    }
  });

  test('the budget is not passed, though every reply is as long as it may be', async () => {
    const steps = Array.from({ length: 30 }, (_, step) => shell(`echo ${step} >> a.txt`));
    const team = await stagePrograms({ [name]: steps }, alone(name), { isWordy: true });
    const { last } = await team.finish(...RUN, '--team-budget', '1');

    expect(last).toMatchObject({ type: 'run_paused', reason: 'team_budget' });
    expect(await team.charged()).toBeGreaterThan(0.3);
    expect(await team.charged()).toBeLessThanOrEqual(1);
    expect(team.processes()).toEqual([]);

    steps.splice(0, steps.length, done(name));
    expect((await team.finish('resume', '--team-budget', '5')).last).toMatchObject(DONE);
    expect(team.history()).toContain('echo 0');
  });

  test('kill -9 leaves no process, and a resume repeats no command', async () => {
    const steps = [
      shell('echo earlier > b.txt'),
      shell('echo once >> a.txt; setsid sleep 600 & sleep 600'),
      once('outcome is unknown', done(name)),
    ];
    const team = await stagePrograms({ [name]: steps }, alone(name));
    const first = team.start(...RUN);

    await until(() => team.processes().filter((path) => path.endsWith('/sleep')).length === 2);
    await until(() => first.events('task_progress').length === 2);
    first.child.kill('SIGKILL');
    await until(() => team.processes().length === 0);
    const { last } = await team.finish('resume');

    expect(last).toMatchObject(DONE);
    expect(team.repo.git('show', `${last.branch}:a.txt`)).toBe('once');
    // Only its own session has this.
    expect(team.history()).toContain('echo earlier');
    expect(team.processes()).toEqual([]);
  });
});

test('a Bash deny rule holds for Claude, also for a command that it takes to be harmless', async () => {
  const { shell } = PROGRAMS.claude;
  const steps = [
    shell('touch denied'),
    shell('cat README.md'),
    shell('echo a > a.txt'),
    done('claude'),
  ];
  const team = await stagePrograms(
    { claude: steps },
    {
      ...alone('claude'),
      files: {
        '.claude/settings.local.json': JSON.stringify({ permissions: { allow: ['Bash'] } }),
      },
    },
    { settings: { deny: ['Bash(touch *)', 'Bash(cat *)'] } },
  );
  const { last } = await team.finish(...RUN);

  expect(last).toMatchObject(DONE);
  expect(filesOn(team, last.branch)).toContain('a.txt');
  expect(filesOn(team, last.branch)).not.toContain('denied');
  expect(team.history()).not.toContain('A sample.');
});
