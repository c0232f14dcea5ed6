import { describe, expect, test } from 'vitest';
import { complete, read, write } from '../../src/testing/index.ts';
import { stageFollowUp } from '../continue/support.ts';
import { exits } from '../jobs/support.ts';
import { adds } from '../support/script.ts';
import { commit, network } from './support/hosts.ts';
import { usePostgres, useTemporal } from './support/servers.ts';

const postgres = usePostgres();
const temporal = useTemporal();

const RUN = ['run', 'do:a', '--team', '9', '--sandbox', 'off', '--budget', '1000', '--json'];
const FILES = { '.gitignore': '.env\n', '.worktreeinclude': '.env\n', 'n.txt': 'old\n' };
const SECRET = { '.env': 'DB_PASSWORD=hunter2hunter2\n' };

describe.for([
  { mode: 'a pool', settings: () => temporal.env },
  { mode: 'a shared journal', settings: () => ({ PARTITUR_JOURNAL: postgres.url }) },
])('with $mode', ({ settings }) => {
  async function finished(tasks) {
    const { repo, model } = await stageFollowUp(tasks, FILES);
    const { host, git, shared } = network(repo, settings());
    if (shared.PARTITUR_POOL) await host().work();

    const user = host(model.env, SECRET);
    const started = user.cli(...RUN, '--check', 'true');
    await exits(0, started);

    const [{ run, branch }] = started.events('run_started');
    const successor = () => (shared.PARTITUR_JOURNAL ? host(model.env) : user);
    return { user, successor, git, run, branch };
  }

  test('a landed run goes on from my commits, says that it sends them, and can be undone', async () => {
    const { user, successor, git, run, branch } = await finished({
      a: adds('a.txt'),
      b: adds('b.txt'),
    });
    await exits(0, user.cli('land'));
    user.git('branch', '--delete', branch);
    commit(user, { 'mine.txt': 'mine\n' }, 'Not pushed yet');

    const { stderr } = await exits(0, user.cli('continue', 'do:b'));
    const next = successor();
    await exits(0, next.cli('undo', 'a', '--run', run));

    const files = next.git('ls-tree', '--name-only', branch).match(/.*\.txt/g);
    expect(files).toEqual(['b.txt', 'mine.txt', 'n.txt']);
    expect(stderr).toContain('1 of your commits that no branch there has: Not pushed yet.');
    expect(git('for-each-ref', '--format=%(refname)', 'refs/heads')).toBe('refs/heads/main');
  });

  test('a catch-up sends no masked value, even in a commit with the trailer of a task', async () => {
    const { user, git, branch } = await finished({ a: adds('a.txt') });
    commit(user, { 'db.js': 'connect("hunter2hunter2");\n' }, 'Amended\n\nPartitur-Task: x');

    const refused = await user.cli('sync').ended;
    expect(git('cat-file', '--batch-all-objects', '--batch')).not.toContain('hunter2');
    expect(refused).toMatchObject({ code: 3 });
    expect(refused.stdout + refused.stderr).toContain('masked value in: db.js.');

    user.git('reset', '--quiet', '--hard', 'HEAD~1');
    commit(user, { 'db.js': 'connect(password);\n' }, 'Connect');
    await exits(0, user.cli('resume'));
    expect(user.git('show', `${branch}:db.js`)).toBe('connect(password);');
    expect(git('cat-file', '--batch-all-objects', '--batch')).not.toContain('hunter2');
  });

  test('a conflict with my commit becomes a task', async () => {
    const { user } = await finished({
      a: { script: [[write('n.txt', 'team\n'), complete()]] },
      'catch-up-1': { script: [read('n.txt'), [write('n.txt', 'both\n'), complete()]] },
    });
    commit(user, { 'n.txt': 'mine\n' }, 'Mine');

    await exits(0, user.cli('sync'));
    await exits(0, user.cli('land'));
    expect(user.git('show', 'HEAD:n.txt')).toBe('both');
  });
});
