import { expect, test } from 'vitest';
import { bash, complete, write } from '../../src/testing/index.ts';
import { command, stage } from '../support/team.ts';
import { network, sharedRef } from './support/hosts.ts';
import { createLedger } from './support/ledger.ts';
import { freePort, PASSWORD, usePostgres, useTemporal } from './support/servers.ts';

const postgres = usePostgres();
const temporal = useTemporal();

const RUN = ['run', 'Build it.', '--team', '1', '--sandbox', 'off', '--allow', 'Bash', '--json'];

async function team(settings, script = [[write('a.txt', 'a\n'), complete()]]) {
  const { repo, model } = await stage({ members: ['ann'], tasks: { a: { script } } });
  return { repo, model, ...network(repo, settings) };
}

const ending = (code, text) => ({ code, stderr: expect.stringContaining(text) });

test('settings that cannot work are named before any model call, and no password is', async () => {
  const { model, host } = await team({ PARTITUR_JOURNAL: postgres.url });
  const closed = await freePort();
  const journal = (from, to) => ({ PARTITUR_JOURNAL: postgres.url.replace(from, to) });

  const cases = [
    [journal('postgres://', ''), 2, 'PARTITUR_JOURNAL must be a URL'],
    [journal(`:${postgres.port}/`, ':port/'), 2, 'PostgreSQL cannot be used'],
    [journal(PASSWORD, `${PASSWORD}x`), 2, 'password authentication failed'],
    [journal(`:${postgres.port}/`, `:${closed}/`), 3, 'PostgreSQL cannot be reached'],
    [{ PARTITUR_REMOTE: '' }, 2, 'Set PARTITUR_REMOTE'],
    [{ PARTITUR_REMOTE: `http://me:${PASSWORD}@127.0.0.1:${closed}/` }, 3, 'PARTITUR_REMOTE'],
    [{ PARTITUR_POOL: 'two words' }, 2, 'PARTITUR_POOL must be a name'],
    [{ PARTITUR_POOL: 'p', TEMPORAL_ADDRESS: `127.0.0.1:${closed}` }, 3, 'Temporal at 127.0.0.1'],
  ];
  const ended = await Promise.all(
    cases.map(([env]) => host({ ...model.env, ...env }).cli(...RUN).ended),
  );

  expect(ended).toMatchObject(cases.map(([, code, text]) => ending(code, text)));
  expect(JSON.stringify(ended)).not.toContain(PASSWORD);
  expect(model.requests).toEqual([]);
  expect(await host().cli('status').ended).toMatchObject(ending(2, 'has no runs'));
});

test('a normal install says which packages an adapter needs', async () => {
  const { model, host } = await team({});
  const plain = (env, ...args) => command(args, host(env)).ended;
  const pool = { PARTITUR_POOL: 'p', ...temporal.env };

  expect([
    await plain({ PARTITUR_JOURNAL: postgres.url }, 'status'),
    await plain({ ...pool, ...model.env }, ...RUN),
    await plain(pool, 'worker'),
  ]).toMatchObject([
    ending(2, 'npm install pg'),
    ending(2, 'npm install @temporalio/client'),
    ending(2, 'npm install @temporalio/worker'),
  ]);
});

test('a worker refuses to start with the model key, with no server, or in a folder in use', async () => {
  const { model, host } = await team(temporal.env);
  const nowhere = { TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` };
  const busy = host();
  await busy.work();

  const keyed = host({ OPENAI_API_KEY: 'for-the-tests' });
  const hosts = [host(model.env), keyed, host(nowhere), busy];
  const refused = hosts.map(({ cli }) => cli('worker').ended);

  expect(await Promise.all(refused)).toMatchObject([
    ending(2, 'env -u ANTHROPIC_API_KEY'),
    ending(2, 'env -u OPENAI_API_KEY'),
    ending(3, 'Temporal at 127.0.0.1'),
    ending(2, 'Another worker'),
  ]);
  await keyed.work(['--env', 'OPENAI_API_KEY']);
});

test('a run whose last worker dies pauses, and goes on once there is another', async () => {
  const ledger = createLedger();
  const script = [[write('a.txt', 'a\n'), bash(ledger.hold('cut'))], complete()];
  const { model, host } = await team(temporal.env, script);
  const [owner, worker] = [host(model.env), await host().work()];
  const run = owner.cli(...RUN);

  await ledger.started('cut');
  worker.child.kill('SIGKILL');

  expect(await run.ended).toMatchObject({ code: 3 });
  expect(run.events('run_paused')[0].message).toContain('No worker has joined the pool');

  await host().work();
  expect(await owner.cli('resume').ended).toMatchObject({ code: 0 });
  expect(owner.git('show', `${run.events('run_started')[0].branch}:a.txt`)).toBe('a');
  expect(ledger.entries()).toHaveLength(1);
});

test('with only the journal shared, a standby rebuilds the worktrees of a dead host', async () => {
  const ledger = createLedger();
  const script = [[write('a.txt', 'a\n'), bash(ledger.hold('cut'))], complete()];
  const settings = { PARTITUR_JOURNAL: postgres.url };
  const { model, host, git } = await team(settings, script);
  const first = host(model.env).cli(...RUN);
  await ledger.started('cut');

  const [{ run }] = first.events('run_started');
  expect(await host(model.env).cli('resume', run).ended).toMatchObject(
    ending(2, `owned by process ${first.child.pid}`),
  );
  const stranger = (await team(settings)).host();
  expect(await stranger.cli('status').ended).toMatchObject(ending(2, 'has no runs'));

  const standby = host(model.env).cli('resume', run, '--standby');
  first.child.kill('SIGKILL');

  expect(await standby.ended).toMatchObject({ code: 0 });
  expect(git('show', `${sharedRef(run)}:a.txt`)).toBe('a');
  expect(model.requests.findLast(({ task }) => task).heard).toContain('has been rebuilt');
});

test('a standby leaves alone a run that paused at a cap', async () => {
  const { model, host } = await team({ PARTITUR_JOURNAL: postgres.url });
  const { cli } = host(model.env);
  expect(await cli(...RUN, '--budget', '0.01').ended).toMatchObject({ code: 4 });

  const standby = cli('resume', '--standby', '--budget', '20');

  expect(await standby.ended).toMatchObject(ending(3, 'leaves it alone'));
  expect(model.requests).toEqual([]);
});

test('the user writes to a live run and stops it from another host', async () => {
  const ledger = createLedger();
  const script = [bash(ledger.hold('first')), bash(ledger.hold('second'))];
  const { model, host } = await team({ PARTITUR_JOURNAL: postgres.url }, script);
  const run = host(model.env).cli(...RUN, '--grace', '1s');
  const { cli } = host();
  await ledger.started('first');
  const act = (...args) => cli(...args, '--run', run.events('run_started')[0].run).ended;

  expect(await act('send', 'nobody', 'Hello.')).toMatchObject(ending(2, 'ann'));
  expect(await act('send', 'ann', 'Change of plan.', '--interrupt')).toMatchObject({ code: 0 });
  await ledger.started('second');
  expect(model.requests.findLast(({ task }) => task).mail).toMatchObject([
    { from: 'user', content: 'Change of plan.' },
  ]);

  expect(await act('stop')).toMatchObject({ code: 0 });
  await run.ended;
  expect(run.events('run_finished')).toHaveLength(1);
});

test('a signal ends the wait for an empty pool, and the run can be resumed', async () => {
  const { model, host } = await team(temporal.env);
  const owner = host(model.env);
  const run = owner.cli(...RUN);
  await expect.poll(() => run.events('teammate_spawned')).toHaveLength(1);

  run.child.kill('SIGTERM');

  expect(await run.ended).toMatchObject({ code: 143 });
  expect(run.events('run_paused')).toMatchObject([{ reason: 'interrupted' }]);
  await host().work();
  expect(await owner.cli('resume').ended).toMatchObject({ code: 0 });
});

test('a run keeps to the pool or the machine that it started on', async () => {
  const { model, host, git } = await team(temporal.env);
  const [pooled, alone] = [host(model.env), host(model.env)];
  const withNoPool = ({ cwd, env }, ...args) =>
    command(args, { cwd, env: { ...env, PARTITUR_POOL: '' } }).ended;

  await Promise.all([
    pooled.cli(...RUN, '--budget', '0.01').ended,
    withNoPool(alone, ...RUN, '--budget', '0.01'),
  ]);
  const pushed = git('for-each-ref');

  expect(await withNoPool(pooled, 'resume')).toMatchObject(ending(2, 'Set PARTITUR_POOL'));
  expect(await withNoPool(pooled, 'status')).toMatchObject({ code: 0 });
  expect(await alone.cli('resume', '--budget', '20').ended).toMatchObject({ code: 0 });
  expect(git('for-each-ref')).toBe(pushed);
});
