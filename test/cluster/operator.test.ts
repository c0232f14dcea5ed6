import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { bash, call, complete, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { adds } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { network } from './support/hosts.ts';
import { createLedger } from './support/ledger.ts';
import { freePort, PASSWORD, usePostgres, useTemporal } from './support/servers.ts';

const postgres = usePostgres();
const temporal = useTemporal();

const RUN = ['run', 'Build it.', '--team', '1', '--sandbox', 'off', '--allow', 'Bash', '--json'];

async function cluster(tasks) {
  const { repo, model } = await stage({ members: ['ann'], tasks });
  return { model, ...network(repo, { ...temporal.env, PARTITUR_JOURNAL: postgres.url }) };
}

async function diagnose(code, host) {
  const { stdout } = await exits(code, host.cli('doctor', '--json'));
  expect(stdout).not.toContain(PASSWORD);

  const lines = JSON.parse(stdout).map(({ name, verdict, detail }) => [
    name,
    `${verdict} ${detail}`,
  ]);
  return Object.fromEntries(lines);
}

async function rowsOf(run) {
  const client = new pg.Client(postgres.url);
  await client.connect();
  const count = `select (select count(*) from partitur_runs where id = $1)
    + (select count(*) from partitur_records where run = $1) as rows`;
  return Number((await client.query(count, [run]).finally(() => client.end())).rows[0].rows);
}

test('the doctor probes PostgreSQL, Temporal and the remote, and changes none of them', async () => {
  const { model, host, git } = await cluster({});
  const closed = await freePort();
  const dead = host({
    ...model.env,
    PARTITUR_JOURNAL: postgres.url.replace(`:${postgres.port}/`, `:${closed}/`),
    TEMPORAL_ADDRESS: `127.0.0.1:${closed}`,
    PARTITUR_REMOTE: `http://me:${PASSWORD}@127.0.0.1:${closed}/`,
  });
  const refs = git('for-each-ref');

  expect(await diagnose(1, dead)).toMatchObject({
    postgres: expect.stringMatching(/^failure PostgreSQL cannot be reached/),
    temporal: expect.stringMatching(/^failure .*needs Temporal Server 1\.31 or later/s),
    remote: expect.stringMatching(/^failure .*PARTITUR_REMOTE/),
  });
  expect((await diagnose(0, host(model.env))).temporal).toMatch(/^warning .*: none\. Start one/s);

  const { name } = await host().work();
  expect(await diagnose(0, host(model.env))).toMatchObject({
    postgres: expect.stringMatching(/^ok PostgreSQL \d\d/),
    temporal: expect.stringMatching(new RegExp(`^ok Temporal Server 1\\.\\d+.*${name}`, 's')),
    remote: expect.stringMatching(/^ok origin/),
  });
  expect(git('for-each-ref')).toBe(refs);
});

describe('with standalone activities off', () => {
  const unfit = useTemporal(['--dynamic-config-value', 'activity.enableStandalone=false']);

  test('the doctor and a start say what Temporal needs, before any model call', async () => {
    const { model, host } = await cluster({});
    const user = host({ ...model.env, ...unfit.env });
    const need = /has no standalone activities.*activity\.enableStandalone/;

    expect((await diagnose(1, user)).temporal).toMatch(need);
    expect((await exits(3, user.cli(...RUN))).stderr).toMatch(need);
    expect(model.requests).toEqual([]);
  });
});

test('status, the log and the workers say where each lease is, and which worker was lost', async () => {
  const ledger = createLedger();
  const script = [bash(ledger.hold('first')), bash(ledger.hold('second')), complete()];
  const { model, host } = await cluster({ a: { script } });
  const [user, first] = [host(model.env), await host().work()];
  const ask = async (...args) => (await exits(0, user.cli(...args))).stdout;
  const run = user.cli(...RUN, '--check', 'true');

  await ledger.started('first');
  const [{ run: id }] = run.events('run_started');
  expect(await ask('status')).toMatch(new RegExp(`^a +${first.name}$`, 'm'));
  expect(await ask('workers')).toMatch(new RegExp(`${first.name} +busy .* ${id} +--sandbox off`));
  expect(first.output.stdout).toMatch(new RegExp(`Z ${id} a: bash echo "first`));

  first.child.kill('SIGKILL');
  const second = await host().work();
  await ledger.started('second');

  expect(JSON.parse(await ask('status', '--json')).hosts).toMatchObject({
    leases: expect.arrayContaining([{ task: 'a', worker: second.name, lost: false }]),
    lost_workers: [{ worker: first.name }],
  });
  expect(await ask('status')).toContain(`Lost the worker ${first.name}`);
  expect(await ask('workers')).toMatch(new RegExp(`${first.name} +no answer`));

  ledger.release('second');
  await exits(0, run);
  const story = `a is on the worker ${first.name}.*lost the worker ${first.name}.*a is on the worker ${second.name}`;
  expect(await ask('log')).toMatch(new RegExp(story, 's'));
  expect(await ask('log')).toContain(`checks are on the worker ${second.name}`);
});

test('a deleted run is gone from the remote, the database, the workers and this clone', async () => {
  const failing = [write('draft.txt', 'half\n'), call('fail_task', { reason: 'Too hard.' })];
  const { model, host, git } = await cluster({ a: adds('a.txt'), b: { script: failing } });
  const [user, colleague, machine] = [host(model.env), host(model.env), host()];
  const refs = (git) => git('for-each-ref', '--format=%(refname)').match(/.*partitur.*/g) ?? [];
  const foldersOf = ({ env }, kind) => {
    const home = join(env.PARTITUR_HOME, kind);
    const all = readdirSync(join(home, readdirSync(home)[0]), { withFileTypes: true });
    return all.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  };
  const start = async (who) => {
    const started = who.cli(...RUN);
    await exits(1, started);
    return started.events('run_started')[0].run;
  };

  const worker = await machine.work();
  const [mine, theirs] = [await start(user), await start(colleague)];
  const before = git('for-each-ref');

  const { stderr } = await exits(1, user.cli('delete', mine));
  expect(stderr).toMatch(/commits on partitur\/.*\n.*unfinished work in .*tasks\/b\/1\n$/);
  await exits(1, user.cli('delete', theirs));
  expect([git('for-each-ref'), (await rowsOf(mine)) > 1]).toEqual([before, true]);

  // An age takes only this clone's runs.
  const swept = await exits(0, user.cli('delete', '--older-than', '0s', '--discard'));
  expect(swept.stdout).toBe(`Deleted ${mine}.\n`);
  expect([git, user.git, machine.git].flatMap(refs).join()).not.toContain(mine);
  expect([await rowsOf(mine), foldersOf(user, 'runs'), foldersOf(machine, 'workers')]).toEqual([
    0,
    [],
    [theirs],
  ]);
  await exits(0, colleague.cli('status'));

  // A worker that is away, and the clone that ran it, catch up later.
  worker.child.kill('SIGTERM');
  await worker.ended;
  await exits(0, user.cli('delete', '--older-than', '0s', '--any-owner', '--discard'));
  expect([refs(git), refs(user.git), await rowsOf(theirs)]).toEqual([[], [], 0]);

  await machine.work();
  await exits(1, colleague.cli('delete', theirs));
  await exits(0, colleague.cli('delete', theirs, '--discard'));
  expect([git, machine.git, colleague.git].flatMap(refs)).toEqual([]);
  expect([foldersOf(machine, 'workers'), foldersOf(colleague, 'runs')]).toEqual([[], []]);
  expect([await rowsOf(theirs), machine.git('worktree', 'list').split('\n').length]).toEqual([
    0, 1,
  ]);
});

test('a branch that `pr` pushed saves the work, and outlives the run', async () => {
  const { model, host, git } = await cluster({ a: adds('a.txt') });
  await host().work();
  const user = host(model.env);
  const started = user.cli(...RUN);
  await exits(0, started);
  const [{ run, branch }] = started.events('run_started');

  await exits(0, user.cli('pr'));
  await exits(0, user.cli('delete', run));

  expect(git('for-each-ref', '--format=%(refname:short)')).toBe(`main\n${branch}`);
  expect(git('show', `${branch}:a.txt`)).toBe('a.txt');
});
