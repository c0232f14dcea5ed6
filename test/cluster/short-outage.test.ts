import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { bash, complete, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { stage } from '../support/team.ts';
import { network, sharedRef } from './support/hosts.ts';
import { createLedger } from './support/ledger.ts';
import { usePostgres, useTemporal } from './support/servers.ts';

const postgres = usePostgres();
const FLAGS = ['--team', '1', '--sandbox', 'off', '--allow', 'Bash', '--json'];
const ON_DISK = ['--db-filename', 'temporal.db'];

describe.for([
  { server: 'crashes', flags: ON_DISK, signal: 'KILL' },
  { server: 'is restarted', flags: ON_DISK, signal: 'TERM' },
  { server: 'forgets everything', flags: [], signal: 'KILL' },
])('while Temporal $server and is away for 4 s', ({ flags, signal }) => {
  const temporal = useTemporal(flags, signal);

  test('the run does not pause, and no standby ends', async () => {
    const ledger = createLedger();
    const script = [[write('a.txt', 'a\n'), bash(ledger.hold('held'))], complete()];
    const { repo, model } = await stage({ members: ['ann'], tasks: { a: { script } } });
    const { host, git } = network(repo, { ...temporal.env, PARTITUR_JOURNAL: postgres.url });
    const worker = await host().work();

    const owner = host(model.env).cli('run', 'Build it.', ...FLAGS);
    await ledger.started('held');
    const [{ run }] = owner.events('run_started');
    const early = host(model.env).cli('resume', run, '--standby');
    const other = host(model.env);
    await expect.poll(() => early.output.stderr).toContain('Standing by');

    await temporal.stop();
    const late = other.cli('resume', run, '--standby');
    await sleep(4_000);
    await temporal.start();
    await expect.poll(() => late.output.stderr).toContain('Standing by');
    ledger.release('held');

    await exits(0, owner);
    await Promise.all([exits(0, early), exits(0, late)]);
    expect(owner.events('run_paused')).toEqual([]);
    expect(git('show', `${sharedRef(run)}:a.txt`)).toBe('a');
    expect([ledger.entries().length, worker.child.exitCode]).toEqual([1, null]);
  });
});
