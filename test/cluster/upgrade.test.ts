import { beforeAll, describe, expect, test } from 'vitest';
import { exits } from '../jobs/support.ts';
import { adds } from '../support/script.ts';
import { command, stage } from '../support/team.ts';
import { RELEASES, setup } from '../upgrade/releases.ts';
import { network } from './support/hosts.ts';
import { usePostgres } from './support/servers.ts';

const postgres = usePostgres();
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
    await exits(0, newer.cli('status'));
    await exits(0, old('status'));

    const resumed = newer.cli('resume', '--json');
    await exits(0, resumed);
    expect(resumed.events('task_result').map(({ task }) => task)).toEqual(['a', 'b']);

    for (const args of [['status'], ['resume']]) {
      const refused = old(...args);
      await exits(2, refused);
      expect(refused.output.stderr).toContain('does not understand the record');
    }
    await exits(0, newer.cli('status'));
  });
});
