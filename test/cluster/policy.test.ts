import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bash, call, complete, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { stage } from '../support/team.ts';
import { network } from './support/hosts.ts';
import { freePort, useTemporal } from './support/servers.ts';

const temporal = useTemporal();

const RUN = ['run', 'Build it.', '--team', '1', '--json'];
const DONE = [write('a.txt', 'a\n'), complete()];

/** A worker's machine with a file in its home folder, and a team that `scriptFor` that file leads. */
async function pool(scriptFor) {
  const task = { script: [] };
  const { repo, model } = await stage({ members: ['ann'], tasks: { a: task } });
  const { host } = network(repo, temporal.env);

  const machine = host({ REGION: 'north-of-here' });
  const file = join(machine.env.HOME, 'diary');
  writeFileSync(file, 'dear diary\n');
  task.script.push(...scriptFor(file), DONE);

  const heard = () => JSON.stringify(model.requests.map(({ last }) => last));
  return { host, machine, owner: host(model.env), heard };
}

test('a worker refuses a run with no sandbox, which goes on once one in the pool allows it', async () => {
  const { host, machine, owner, heard } = await pool((file) => [bash(`cat ${file}`)]);
  const strict = await machine.work([]);

  const run = owner.cli(...RUN, '--sandbox', 'off', '--allow', 'Bash');
  await exits(3, run);
  expect(run.events('run_paused')[0].message).toContain('`partitur worker --sandbox off`');
  expect(heard()).not.toContain('dear diary');
  expect(strict.output.stdout).toContain('refuses work outside its sandbox');

  const willing = await host().work(['--sandbox', 'off']);
  const resumed = owner.cli('resume', '--json');
  await exits(0, resumed);
  expect(resumed.events('worker_assigned')).toMatchObject([{ worker: willing.name }]);
});

describe.runIf(needsBubblewrap("a worker's own policy"))('in the sandbox', () => {
  test("a command gets the host or its network only by the worker's own rule", async () => {
    const { machine, owner, heard } = await pool((file) => [
      call('bash', { command: `cat ${file}`, access: 'host' }),
      call('bash', { command: 'echo on the net', access: 'network' }),
      call('bash', { command: `wc -c ${file}`, access: 'host' }),
    ]);
    await machine.work(['--allow', 'Host(wc *)']);

    await exits(0, owner.cli(...RUN, '--allow', 'Host', '--allow', 'Network'));

    expect(heard()).toMatch(/no host access.*no network access.*"11 \S+diary/);
    expect(heard()).not.toContain('dear diary');
  });

  test("set-up gets the worker's network, and a run its hosts, only by the worker's own rule", async () => {
    const visits = [];
    const server = createServer((request, response) =>
      response.end(String(visits.push(request.url))),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());

    const url = `http://127.0.0.1:${server.address().port}/`;
    const setup = ['--setup', `node -e "fetch('${url}').catch(() => {})"`, '--allow', 'Network'];
    const { machine, owner } = await pool(() => []);
    const strict = await machine.work(['--allow', 'Domain(*.example.test)']);

    await exits(0, owner.cli(...RUN, ...setup, '--allow', 'Domain(cdn.example.test:443)'));
    expect(visits).toEqual([]);

    const run = owner.cli(...RUN, '--allow', 'Domain(other.test)');
    await exits(3, run);
    expect(run.events('run_paused')[0].message).toContain("worker --allow 'Domain(other.test)'");

    strict.child.kill('SIGTERM');
    await strict.ended;
    await machine.work(['--allow', 'Network']);
    await exits(0, owner.cli(...RUN, ...setup));
    expect(visits).not.toEqual([]);
  });

  test("a run gets the worker's variables and ports only if its operator names them", async () => {
    const { machine, owner, heard } = await pool(() => [bash('echo "$REGION"')]);
    const asked = ['--env', 'REGION', '--forward', String(await freePort())];
    const loopback = ['--allow', 'Domain(localhost)'];
    const strict = await machine.work([]);

    const run = owner.cli(...RUN, ...asked, ...loopback);
    await exits(3, run);
    expect(run.events('run_paused')[0].message).toContain(
      `partitur worker --allow 'Domain(localhost)' ${asked.join(' ')}`,
    );

    strict.child.kill('SIGTERM');
    await strict.ended;
    expect((await exits(2, machine.cli('worker', '--allow', 'Bash'))).stderr).toContain('nothing');
    await machine.work([...asked, ...loopback]);
    await exits(0, owner.cli('resume'));
    expect(heard()).toContain('north-of-here');
  });
});
