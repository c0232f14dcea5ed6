import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exits } from '../jobs/support.ts';
import { adds, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

test('the notify command hears of a wait for a person and of the end, once it is trusted', async () => {
  const { repo, cli, start } = await stage(
    { members: ['ada'], tasks: { a: adds('a.txt') } },
    { 'partitur.json': '{"notify":"cat >> ../heard; echo noise; echo broken >&2; false"}' },
  );
  const file = join(repo.scratch, 'heard');
  const heard = () =>
    readFileSync(file, 'utf8')
      .match(/.+/g)
      .map((line) => JSON.parse(line));

  expect((await exits(0, cli('run', 'Go', '--team', '1'))).stderr).toContain(
    'partitur.json notify',
  );
  expect(existsSync(file)).toBe(false);

  const trusted = cli('run', 'Go', '--team', '1', '--trust', '--json');
  expect((await exits(0, trusted)).stderr).toContain('--notify command exited with 1');
  const [{ run: id }] = trusted.events('run_started');
  expect(heard()).toEqual([{ ...trusted.events().at(-1), type: 'run_finished', run: id }]);

  const run = await start({}, { trust: true, attended: true });
  await until(() => heard().length === 2);
  expect(heard()[1]).toMatchObject({ type: 'approval_requested', kind: 'team', run: run.id });
});
