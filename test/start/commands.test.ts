import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash, complete, read, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { tempDir } from '../support/repo.ts';
import { callsOf, mailOf, never, until } from '../support/script.ts';
import { command, stage } from '../support/team.ts';
import { GET, promptOf, SUMS, service, solo, writeProgram } from './support.ts';

const FINISH = [write('a.txt', 'a\n'), complete()];
const breaksThenMends = (file) => [
  [write(file, 'exports.sum = () => 0;\n'), complete()],
  [write(file, SUMS['sum.js']), ...FINISH],
];

describe.runIf(needsBubblewrap('detected commands'))('in the sandbox', () => {
  test('the detected check binds, and the user hears of it before the first call', async () => {
    const team = await stage(solo(breaksThenMends('sum.js')), SUMS);
    team.repo.write({ 'draft.md': '' });
    const told = [];
    const onWarning = (line) => told.push([line, team.model.requests.length]);

    const status = await team.run({ team: 1 }, { onWarning });

    expect(status).toMatchObject({ outcome: 'done', check: 'npm test', check_result: 'green' });
    expect(team.events('task_rejected')).toHaveLength(1);
    expect(told).toEqual([
      ['Check: npm test (detected from package.json)', 0],
      [expect.stringContaining('draft.md'), 0],
    ]);
    expect(promptOf(team, 'lead')).toMatch(/The check is `npm test`.*unsaved edits.*draft\.md/);
    expect(mailOf(team, 'lead')[0]).toMatchObject({
      type: 'base_checked',
      content: expect.stringContaining('passed'),
    });
  });

  test('the verdict on the base costs the Lead no call', async () => {
    const team = await stage({}, SUMS);

    expect(await team.run({}, { attended: true })).toMatchObject({
      outcome: 'done',
      check_result: 'green',
    });
    expect(team.model.requests).toHaveLength(1);
  });

  test('detection reads the base, so an ignored lockfile is not relied on', async () => {
    const team = await stage({}, { ...SUMS, '.gitignore': 'package-lock.json' });
    team.repo.write({ 'package-lock.json': '{}' });

    expect(await team.run()).toMatchObject({ outcome: 'done', setup: null });
  });

  test('guarantee 11: a check does not pass on what an install script built from an older tree', async () => {
    const scripts = { prepare: 'mkdir -p cjs && cp sum*.js cjs', test: 'node cjs/sum.test.js' };
    const team = await stage(solo(breaksThenMends('sum.js')), {
      ...SUMS,
      'package.json': JSON.stringify({ scripts }),
      'package-lock.json': '{"lockfileVersion": 3, "packages": {"": {}}}',
    });

    expect((await team.run({ team: 1 })).outcome).toBe('done');
    expect(team.events('check_finished').map(({ passed }) => passed)).toEqual([
      true,
      false,
      false,
      true,
      true,
    ]);
  });

  test('a batch uses the detected check too', async () => {
    const breaks = ({ step }) => (step < 3 ? [write('sum.js', `${step}`), complete()] : 'No.');
    const { cli } = await stage(breaks, SUMS);

    const { stdout, stderr } = await exits(1, cli('batch', 'Tidy {file}', '--each', 'sum.js'));

    expect(stderr).toContain('Check: npm test (detected from package.json)');
    expect(stdout).toContain('0 of 1 files are done');
  });

  test('in a subfolder, the run takes its commands and every instruction on the way down', async () => {
    const inside = Object.entries(SUMS).map(([name, text]) => [`apps/api/${name}`, text]);
    const team = await stage(solo(breaksThenMends('apps/api/sum.js')), {
      ...Object.fromEntries(inside),
      'AGENTS.md': 'Root rule.',
      'apps/CLAUDE.md': 'Middle rule.',
      'apps/api/AGENTS.md': 'Near rule.',
      'apps/web/AGENTS.md': 'Other rule.',
    });

    const status = await team.run({ team: 1 }, { cwd: join(team.repo.root, 'apps/api') });

    expect(status).toMatchObject({ outcome: 'done', check: 'cd apps/api && npm test' });
    expect(team.events('task_rejected')).toHaveLength(1);
    for (const who of ['lead', 'ann']) {
      expect(promptOf(team, who)).toMatch(
        /started in \\"apps\/api.*Root rule.*Middle rule.*Near rule/,
      );
      expect(promptOf(team, who)).not.toContain('Other rule');
    }
  });

  test("a proposal replaces a detected check only by the user's own yes", async () => {
    const script = solo([FINISH], { proposal: { check: 'true' } });

    const covered = await stage(script, SUMS);
    expect(await covered.run({ team: 1 })).toMatchObject({ outcome: 'done', check: 'npm test' });
    expect(covered.events('approval_decided')[0].note).toBe('The check stays `npm test`.');

    const approved = await stage(script, SUMS);
    await approved.run();
    await (await approved.open()).act({ command: 'approve', id: 'req_1' });
    expect(await (await approved.resume()).ended).toMatchObject({ outcome: 'done', check: 'true' });
  });

  test('a detected command does not run on in a process that has no sandbox', async () => {
    const team = await stage({ study: [never] }, SUMS);
    await (await team.start()).leave();

    await expect(team.resume({ sandbox: 'off' })).rejects.toThrow(/was detected.*--check COMMAND/);
  });

  test('a check gets CI and the named variables, and its output loses colour and secrets', async () => {
    const team = await stage({});
    Object.assign(team.env, { API_TOKEN: 'open "sesame" now', STAGE: 'blue', OTHER: 'withheld' });

    const check = "printf '\\033[31mred\\033[0m\\n'; env";
    await exits(
      0,
      team.cli('run', 'Look.', '--check', check, '--env', 'API_TOKEN', '--env', 'STAGE'),
    );
    const [{ output }] = (await exits(0, team.cli('log', '--json'))).stdout
      .split('\n')
      .filter((line) => line.includes('check_finished'))
      .map((line) => JSON.parse(line));

    const added = output
      .match(/^\w+(?==)/gm)
      .filter((name) => !/^(PARTITUR_.*|PWD|OLDPWD|SHLVL|_)$/.test(name));
    expect(added.sort()).toEqual(['API_TOKEN', 'CI', 'HOME', 'PATH', 'STAGE', 'TMPDIR']);
    expect(output).toMatch(/^red\n/);
    expect(output).toContain('API_TOKEN=[masked secret]\n');
    expect(output).toContain('STAGE=blue');
  });

  test('a base that needs a port and a variable names both flags, and passes with them', async () => {
    const { url, port } = await service();
    const team = await stage({}, { ...GET, 'check.sh': 'node get.js "$SERVICE_URL" direct' });
    team.env.SERVICE_URL = url;
    const doctor = (code, ...flags) =>
      exits(code, team.cli('doctor', '--check', 'sh check.sh', ...flags));

    expect((await doctor(1)).stdout).toContain('`--env SERVICE_URL`');
    expect((await doctor(1, '--env', 'SERVICE_URL')).stdout).toContain(`\`--forward ${port}\``);
    await doctor(0, '--env', 'SERVICE_URL', '--forward', String(port));
  });

  test.each([
    ['has tests of its own', { test: 'node --test' }, true],
    ["uses the root's tests", {}, false],
  ])('a red check in a member that %s is told to `cd`: %j', async (_, scripts, isTold) => {
    const { repo } = await stage(
      {},
      {
        'package.json': JSON.stringify({ workspaces: ['app'], scripts: { test: 'node --test' } }),
        'app/package.json': JSON.stringify({ name: 'app', scripts }),
      },
    );
    const where = { cwd: join(repo.root, 'app'), env: repo.env };
    const { stdout } = await exits(1, command(['doctor', '--no-setup', '--check', 'false'], where));

    expect(stdout.includes('`cd app &&`')).toBe(isTold);
  });

  test('a resume that brings a port checks a red base again', async () => {
    const { url, port } = await service();
    let waits = true;
    const team = await stage({ study: [() => (waits ? never() : 'Fine.')] }, GET);

    const run = await team.start({ check: `node get.js ${url} direct` });
    await until(() => run.status().check_result === 'red');
    expect((await run.leave()).check_advice).toContain(`--forward ${port}`);

    waits = false;
    const resumed = await (await team.resume({ forward: [port] })).ended;
    expect(resumed).toMatchObject({ outcome: 'done', check_result: 'green', check_advice: null });
  });

  test('doctor --check needs no key, and leaves no run and no worktree', async () => {
    const { repo, model } = await stage({}, SUMS);
    const doctor = (...flags) =>
      command(['doctor', '--check', ...flags], { cwd: repo.root, env: repo.env });

    expect((await exits(0, doctor())).stdout).toMatch(/warning +key.*ok +check +passes/s);
    const { stdout } = await exits(1, doctor('--setup', 'echo no compiler; exit 4'));

    expect(stdout).toMatch(
      /failure +check +The set-up `.*` failed with exit code 4\. .*--no-setup.*\n +no compiler/,
    );
    expect(model.requests).toEqual([]);
    expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
    expect(readdirSync(repo.env.PARTITUR_HOME)).not.toContain('runs');
  });

  test('a stop ends a run whose set-up fails', async () => {
    const team = await stage({}, SUMS);
    expect((await team.run({ setup: 'false' })).pause.message).toMatch(
      /^The set-up `false` failed/,
    );

    await exits(0, team.cli('stop'));

    expect((await (await team.open()).status()).outcome).toBe('failed');
  });

  test('a file that a command names by its full path can be read', async () => {
    const print = [write('new.txt', 'mine'), bash('realpath new.txt')];
    const team = await stage(solo([print, ({ last }) => read(last[1].text.trim()), complete()]));

    await team.run({ team: 1 });

    expect(callsOf(team, 'ann')[2]).toMatchObject({ text: '1\tmine', failed: false });
  });
});

test('a run with no check says so first and last', async () => {
  const { cli } = await stage(solo([FINISH], { proposal: { check: 'true' } }), SUMS);

  const { stdout, stderr } = await exits(0, cli('run', 'Add it.', '--team', '1', '--no-check'));

  expect(stderr).toMatch(/^This run has no check, so its result will be unverified/);
  expect(stdout).toContain('none, so the result is unverified');
});

test.each([
  [{ sandbox: 'off' }, null],
  [{ sandbox: 'off', allow: ['Bash(npm test)'] }, 'npm test'],
  [{ allow: ['Bash'], deny: ['Bash(npm *)'] }, null],
])('with %j a detected command needs consent, so the check is %s', async (config, check) => {
  const team = await stage({}, SUMS);

  expect((await team.run(config)).check).toBe(check);
});

test.each([
  [['--env', 'DATABASE_URL'], /DATABASE_URL.*not set here/],
  [['--env', 'A=b'], /name alone/],
  [['--env', 'ANTHROPIC_API_KEY'], /never passed on/],
  [['--forward', '70000'], /forward/],
  [['--allow', 'Domain(https://example.com/)'], /no scheme or path/],
  [['--check', 'true', '--no-check'], /cannot be used with/],
])('%j is refused before any spend', async (flags, message) => {
  const { cli, model } = await stage({});

  expect((await exits(2, cli('run', 'Add it.', ...flags))).stderr).toMatch(message);
  expect(model.requests).toEqual([]);
});

test.runIf(process.platform === 'linux')(
  'a bubblewrap that cannot start is quoted, with the remedy',
  async () => {
    const team = await stage(solo([bash('true')]));
    const programs = join(tempDir(), 'programs');
    mkdirSync(programs);
    writeProgram(
      programs,
      'bwrap',
      'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1',
    );
    team.env.PATH = `${programs}:${team.env.PATH}`;

    const doctor = await exits(0, team.cli('doctor'));
    const run = await exits(3, team.cli('run', 'Add it.', '--team', '1'));

    for (const { stdout } of [doctor, run]) {
      expect(stdout).toMatch(/uid map: Permission denied.*AppArmor/);
      expect(stdout).not.toContain('Install bubblewrap');
    }
  },
);
