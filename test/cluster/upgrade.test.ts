import { beforeAll, describe, expect, test } from 'vitest';
import { bash, complete, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { adds } from '../support/script.ts';
import { command, stage } from '../support/team.ts';
import { RELEASES, setup } from '../upgrade/releases.ts';
import { network, sharedRef } from './support/hosts.ts';
import { createLedger } from './support/ledger.ts';
import { usePostgres, useTemporal } from './support/servers.ts';

const postgres = usePostgres();
const temporal = useTemporal();
beforeAll(setup, 180_000);

describe.for(RELEASES)('the release $commit', ({ bin }) => {
  test('guarantee 31: stores a run in PostgreSQL that this version resumes, and then refuses it', async () => {
    const tasks = { a: adds('a.txt'), b: adds('b.txt', { blocked_by: ['a'] }) };
    const { repo, model } = await stage({ members: ['ann'], tasks });
    const { host } = network(repo, { PARTITUR_JOURNAL: postgres.url, ...model.env });
    const [older, newer] = [host(), host()];
    const old = (...args) => command(args, { ...older, bin });

    await exits(3, old('run', 'Build it.', '--sandbox', 'off'));
    await exits(0, old('approve', 'req_1'));
    const { run } = JSON.parse((await exits(0, old('status', '--json'))).stdout);
    await exits(0, newer.cli('status', run));
    await exits(0, old('status'));

    const resumed = newer.cli('resume', run, '--json');
    await exits(0, resumed);
    expect(resumed.events('task_result').map(({ task }) => task)).toEqual(['a', 'b']);

    for (const args of [['status'], ['resume']]) {
      const refused = old(...args);
      await exits(2, refused);
      expect(refused.output.stderr).toContain('does not understand the record');
    }
    await exits(0, newer.cli('status'));
  });

  test.for([
    { journal: 'a file', isShared: false, isMoved: false },
    { journal: 'PostgreSQL', isShared: true, isMoved: false },
    { journal: 'PostgreSQL, and a new host', isShared: true, isMoved: true },
  ])('guarantee 31: is killed in mid-task on a pool with $journal, and resumed', async (how) => {
    const ledger = createLedger();
    const script = [[write('b.txt', 'half\n'), bash(ledger.hold('cut'))], complete()];
    const tasks = { a: adds('a.txt'), b: { blocked_by: ['a'], script } };
    const { repo, model } = await stage({ members: ['ann'], tasks });
    const journal = how.isShared && { PARTITUR_JOURNAL: postgres.url };
    const { host, git } = network(repo, { ...temporal.env, ...journal });
    const [user, machine] = [host(model.env), host()];

    const flags = ['--team', '1', '--sandbox', 'off', '--allow', 'Bash', '--json'];
    const oldWorker = command(['worker'], { ...machine, bin });
    const oldOwner = command(['run', 'Build it.', ...flags], { ...user, bin });
    await ledger.started('cut');
    const [{ run, branch }] = oldOwner.events('run_started');
    oldOwner.child.kill('SIGKILL');
    oldWorker.child.kill('SIGTERM');
    await Promise.all([oldOwner.ended, oldWorker.ended]);
    const pushed = git('rev-parse', branch);

    await machine.work();
    const next = how.isMoved ? host(model.env) : user;
    await exits(0, next.cli('resume', ...(how.isMoved ? [run] : [])));

    expect(next.git('show', `${branch}:a.txt`, `${branch}:b.txt`)).toBe('a.txt\nhalf');
    expect([ledger.entries().length, git('rev-parse', branch)]).toEqual([1, pushed]);
    if (how.isShared) expect(git('rev-parse', sharedRef(run))).toBe(next.git('rev-parse', branch));

    // The branch that the release made on the remote goes with the run, unless somebody added to it.
    if (how.isMoved) {
      const author = ['-c', 'user.name=T', '-c', 'user.email=t@example.com'];
      const added = git(...author, 'commit-tree', '-p', branch, '-m', 'More', `${branch}^{tree}`);
      git('update-ref', `refs/heads/${branch}`, added);
    }
    await exits(0, next.cli('land'));
    await exits(0, next.cli('delete', run));
    expect(git('for-each-ref', '--format=%(refname)').split('\n')).toEqual([
      'refs/heads/main',
      ...(how.isMoved ? [`refs/heads/${branch}`] : []),
    ]);
  });
});
