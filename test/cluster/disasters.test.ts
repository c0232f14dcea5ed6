import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, complete, read, send, write } from '../../src/testing/index.ts';
import { tempDir } from '../support/repo.ts';
import { stage } from '../support/team.ts';
import { network, sharedRef } from './support/hosts.ts';
import { createLedger } from './support/ledger.ts';
import { PASSWORD, usePostgres, useTemporal } from './support/servers.ts';

const postgres = usePostgres();
const temporal = useTemporal();

const DISASTERS = ['worker-killed', 'owner-killed', 'owner-frozen', 'database-crashed'];
const FLAGS = ['--json', '--team', '2', '--sandbox', 'off', '--allow', 'Bash', '--budget', '100'];

/** Each disaster strikes while ann runs a command of that name. Bob works on until it is all over. */
function script(ledger, stillRunning) {
  const endure = (name, index) => () => {
    const previous = DISASTERS[index - 1];
    if (previous && ledger.find(previous).isRunning()) stillRunning.push(previous);

    return [send('bob', `before ${name}`), write(`${name}.txt`, 'kept\n'), bash(ledger.hold(name))];
  };

  const keepBusy = ({ heard, step }) =>
    heard.includes('all over')
      ? [write('bob.txt', 'done\n'), complete()]
      : bash(`${ledger.sign(`bob-${step}`)}; sleep 1`);

  return {
    members: [
      { name: 'ann', task_id: 'endure' },
      { name: 'bob', task_id: 'keep-busy' },
    ],
    tasks: {
      endure: { script: [...DISASTERS.map(endure), [send('bob', 'all over'), complete()]] },
      'keep-busy': { script: keepBusy },
      'wrap-up': {
        blocked_by: ['endure', 'keep-busy'],
        script: [read('bob.txt'), [bash('cat *-*.txt bob.txt > all.out'), complete()]],
      },
    },
  };
}

async function diffOnPage(host, run, range) {
  const { output } = host.cli('ui', run);
  await expect.poll(() => output.stdout).toContain('\n');

  const { origin, hash } = new URL(output.stdout);
  const headers = { Authorization: `Bearer ${hash.slice(1)}` };
  return (await fetch(`${origin}/api/diff/${range}`, { headers })).text();
}

test('guarantee 19: a team finishes while its worker, its owners and its database fail', async () => {
  const ledger = createLedger();
  const stillRunning = [];
  const { repo, model } = await stage(script(ledger, stillRunning));
  const { host, git } = network(repo, { ...temporal.env, PARTITUR_JOURNAL: postgres.url });

  const machines = [host(), host()];
  const workers = await Promise.all(machines.map((machine) => machine.work()));
  const machineOf = ({ cwd }) => machines.findIndex(({ env }) => cwd.startsWith(env.PARTITUR_HOME));
  const first = host(model.env).cli('run', 'Build it.', ...FLAGS, '--check', 'test -f README.md');

  const doomed = machineOf(await ledger.started('worker-killed'));
  const [{ run, branch, base }] = first.events('run_started');
  const watcher = host().cli('log', run, '--follow', '--json');
  workers[doomed].child.kill('SIGKILL');

  expect(machineOf(await ledger.started('owner-killed'))).toBe(1 - doomed);
  first.child.kill('SIGKILL');
  await first.ended;
  const secondHost = host(model.env);
  const second = secondHost.cli('resume', run, '--json');

  await ledger.started('owner-frozen');
  const thirdHost = host(model.env);
  const third = thirdHost.cli('resume', run, '--standby', '--json');
  await expect.poll(() => third.output.stderr).toContain(`Standing by to take over ${run}`);
  expect(third.output.stdout).toBe('');
  second.child.kill('SIGSTOP');

  await ledger.started('database-crashed');
  second.child.kill('SIGCONT');
  expect(await second.ended).toMatchObject({
    code: 3,
    stderr: expect.stringMatching('taken over'),
  });

  await postgres.stop();
  ledger.release('database-crashed');
  await expect.poll(ledger.find('database-crashed').isRunning).toBe(false);
  await postgres.start();

  expect(await third.ended).toMatchObject({ code: 0 });

  // No command ran twice, and none was still running when its agent heard that it had been cut.
  const names = ledger.entries().map(({ name }) => name);
  expect(names).toEqual([...new Set(names)]);
  expect(stillRunning).toEqual([]);

  const lastOf = (task) => model.requests.findLast((request) => request.task === task);
  expect(lastOf('endure').calls.filter(({ name }) => name === 'bash')).toMatchObject([
    { failed: true, text: expect.stringMatching(/rebuilt on another[\s\S]*outcome is unknown/) },
    { failed: true, text: expect.stringMatching('outcome is unknown') },
    { failed: true, text: expect.stringMatching('outcome is unknown') },
    { failed: false },
  ]);

  const mail = [...DISASTERS.map((name) => `before ${name}`), 'all over'];
  expect(lastOf('keep-busy').heard.match(/^(before [\w-]+|all over)$/gm)).toEqual(mail);

  // All finished work is on the branch, which the thawed owner left alone.
  expect(git('show', `${sharedRef(run)}:all.out`)).toBe('kept\nkept\nkept\nkept\ndone');
  expect(thirdHost.git('rev-parse', branch)).toBe(git('rev-parse', sharedRef(run)));
  expect(secondHost.git('rev-parse', branch)).toBe(base);
  expect(thirdHost.git('rev-parse', `refs/partitur/${run}/base`)).toBe(base);

  // A host that took no part sees the same run, and can land it.
  const onlooker = host();
  const ask = async (...args) => (await onlooker.cli(...args).ended).stdout;
  const status = JSON.parse(await ask('status', run, '--json'));
  const log = await ask('log', run, '--json');

  expect(status).toMatchObject({
    run,
    outcome: 'done',
    tip: git('rev-parse', sharedRef(run)),
    live: false,
  });
  expect((await watcher.ended).stdout).toBe(log);
  expect(await ask('runs')).toContain(run);
  expect(await diffOnPage(onlooker, run, `${base}..${status.tip}`)).toContain('+kept');
  expect(await onlooker.cli('export', join(tempDir(), 'run'), run).ended).toMatchObject({
    code: 0,
  });
  await ask('land', run);
  expect(onlooker.git('rev-parse', 'HEAD')).toBe(status.tip);

  expect(git('for-each-ref', '--format=%(refname)', 'refs/heads')).toBe('refs/heads/main');

  const everything = [first, second, third, ...workers].map(({ output }) => output);
  expect(JSON.stringify([everything, log, model.requests])).not.toContain(PASSWORD);
}, 300_000);
