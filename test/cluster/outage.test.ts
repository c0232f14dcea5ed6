import { expect, test } from 'vitest';
import { bash, complete, write } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';
import { network } from './support/hosts.ts';
import { createLedger } from './support/ledger.ts';
import { useTemporal } from './support/servers.ts';

const temporal = useTemporal();

test('a run pauses while Temporal is down, and needs nothing that Temporal forgot', async () => {
  const ledger = createLedger();
  const script = [[write('a.txt', 'a\n'), bash(ledger.hold('cut'))], complete()];
  const { repo, model } = await stage({ members: ['ann'], tasks: { a: { script } } });
  const { host } = network(repo, temporal.env);
  await host().work();

  const owner = host(model.env);
  const flags = ['--team', '1', '--sandbox', 'off', '--allow', 'Bash', '--json'];
  const run = owner.cli('run', 'Build it.', ...flags);
  const { isRunning } = await ledger.started('cut');
  await temporal.stop();

  expect(await run.ended).toMatchObject({
    code: 3,
    stderr: expect.stringMatching(/removes the run again\.\n$/),
  });
  expect(run.events('run_paused')[0].message).toContain('Temporal at 127.0.0.1');

  await temporal.start();
  expect(await owner.cli('resume').ended).toMatchObject({ code: 0 });

  expect(owner.git('show', `${run.events('run_started')[0].branch}:a.txt`)).toBe('a');
  expect(model.requests.findLast(({ task }) => task).last[1].text).toContain('outcome is unknown');
  expect([ledger.entries().length, isRunning()]).toEqual([1, false]);
});
