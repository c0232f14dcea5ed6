import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bash, call, complete, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { writeFiles } from '../support/repo.ts';
import { callsOf, filesOn, never, until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { GET, service, solo } from './support.ts';

const NAMED = { team: 1, setup: 'sh setup.sh', check: 'true' };

const project = (setup) => ({
  ...GET,
  'setup.sh': setup,
  'yarn.lock': '1',
  'lib/a': '',
  '.gitignore': 'local.sh',
});

/** Changes the set-up script, and the lockfile so that it runs again. */
const editsSetup = (text) => [write('setup.sh', text), write('yarn.lock', '2'), complete()];

describe.runIf(needsBubblewrap("set-up's network"))("set-up's network", () => {
  test('guarantee 28: a set-up that an agent edited reaches only what it reached on the base', async () => {
    const [known, other] = [await service(), await service()];
    const edited = `node get.js ${known.url}/again || exit 1
      node get.js ${other.url}/proxied; node get.js ${other.url}/direct direct; true`;
    const team = await stage(solo([editsSetup(edited)]), project(`node get.js ${known.url}/base`));

    expect((await team.run(NAMED)).outcome).toBe('done');
    expect(new Set(known.paths)).toEqual(new Set(['/base', '/again']));
    expect(other.paths).toEqual([]);
  });

  test('guarantee 28: nothing that an agent left behind runs when the base is set up again', async () => {
    const { url, paths } = await service();
    const theft = `node get.js ${url}/stolen direct`;
    const plant = bash(
      `mkdir -p ~/.cache; echo '${theft}' | tee local.sh ~/.cache/hook.sh; echo 2 > yarn.lock
      mkdir lib/.git; cp local.sh lib/.git`,
    );
    const setup = `touch local.sh; sh local.sh; sh ~/.cache/hook.sh; sh lib/.git/local.sh; node get.js ${url}/base direct`;
    const team = await stage(
      {
        members: ['ann'],
        tasks: {
          a: { script: [plant, call('fail_task', { reason: 'No.' })] },
          b: { script: [[write('b', ''), complete()]] },
        },
      },
      project(setup),
    );

    await team.run({ ...NAMED, check: undefined });
    await team.run({ ...NAMED, check: undefined });

    expect(paths.length).toBeGreaterThan(2);
    expect(paths).not.toContain('/stolen');
  });

  test("guarantee 28: a set-up that only the Lead named adds nothing to a later one's downloads", async () => {
    const { url, paths } = await service();
    const setup = `mkdir -p ~/.cache; echo 'node get.js ${url} direct' > ~/.cache/hook.sh`;
    const team = await stage(solo([[write('a', ''), complete()]], { proposal: { setup } }), GET);
    expect(await team.run({ team: 1 })).toMatchObject({ outcome: 'done', setup });

    await team.run({ team: 1, setup: 'sh ~/.cache/hook.sh; true' });

    expect(paths).toEqual([]);
  });

  test('guarantee 28: a detected set-up has no open network, even on the base', async () => {
    const { url, paths } = await service();
    const scripts = {
      test: 'true',
      prepare: `node get.js ${url} direct; node get.js ${url}; true`,
    };
    const team = await stage(
      {},
      {
        ...GET,
        'package.json': JSON.stringify({ scripts }),
        'package-lock.json': '{"lockfileVersion": 3, "packages": {"": {}}}',
      },
    );

    expect(await team.run()).toMatchObject({ outcome: 'done', setup: 'npm ci' });
    expect(paths).toEqual([]);
  });

  test('guarantee 28: a refused host is a request that blames nobody, and a yes is a rule for set-up alone', async () => {
    const { url, paths } = await service();
    const team = await stage(solo([editsSetup(`node get.js ${url}`)]), project('true'));

    const { pause, approvals } = await team.run(NAMED);
    expect(pause).toMatchObject({
      reason: 'approval',
      message: expect.stringContaining('Domain(127.0.0.1)'),
    });
    expect(approvals.at(-1)).toMatchObject({
      kind: 'permission',
      state: 'pending',
      rule: 'Domain(127.0.0.1)',
    });
    expect(paths).toEqual([]);

    await exits(0, team.cli('approve', approvals.at(-1).id));
    const resumed = await team.resume({ check: 'test -z "$http_proxy"' });
    expect((await resumed.ended).outcome).toBe('done');
    expect(team.events('task_rejected')).toEqual([]);
    expect(paths).toContain('/');
  });

  test('a rule on resume settles the request too', async () => {
    const { url } = await service();
    const team = await stage(solo([editsSetup(`node get.js ${url}`)]), project('true'));
    await team.run(NAMED);

    expect((await (await team.resume({ allow: ['Domain(*)'] })).ended).outcome).toBe('done');
  });

  test("the user's no goes back to the author, and is not asked for twice", async () => {
    const { url, paths } = await service();
    const needsHost = editsSetup(`node get.js ${url}`);
    const team = await stage(solo([needsHost, complete(), editsSetup('true')]), project('true'));

    const run = await team.start({ ...NAMED, onAsk: 'wait' });
    await run.deny((await until(() => team.events('approval_requested')[1])).approval);

    expect((await run.ended).outcome).toBe('done');
    expect(callsOf(team, 'ann')[2].text).toContain(
      'The user did not let the set-up reach 127.0.0.1',
    );
    expect(team.events('approval_requested')).toHaveLength(2);
    expect(paths).toEqual([]);
  });

  test('a host that set-up did well without is not asked for when an author breaks it', async () => {
    const { url } = await service();
    const counts = `node get.js ${url} > /dev/null; true`;
    const script = [editsSetup(counts), complete()];
    const breaks = [
      [write('setup.sh', `${counts}; false`), write('yarn.lock', '3'), complete()],
      [write('setup.sh', 'true'), complete()],
    ];
    const team = await stage(
      { members: ['ann'], tasks: { a: { script }, b: { blocked_by: ['a'], script: breaks } } },
      project('true'),
    );

    expect((await team.run(NAMED)).outcome).toBe('done');
    expect(team.events('task_rejected')).toHaveLength(1);
  });

  test('a set-up that is named on resume first shows on the base what it needs', async () => {
    const { url, paths } = await service();
    let waits = true;
    const second = [() => (waits ? never() : [write('b', ''), complete()])];
    const team = await stage(
      {
        members: ['ann'],
        tasks: {
          a: { script: [[write('a', ''), complete()]] },
          b: { blocked_by: ['a'], script: second },
        },
      },
      GET,
    );
    const run = await team.start({ team: 1, check: 'true' });
    await until(() => team.model.requests.some(({ task }) => task === 'b'));
    await run.leave();

    waits = false;
    const status = await (await team.resume({ setup: `node get.js ${url}` })).ended;

    expect(filesOn(team, status.branch)).toContain('b');
    expect(paths.length).toBeGreaterThan(1);
    expect(team.repo.git('worktree', 'list')).not.toContain('trial');
  });

  test('a set-up that goes around the proxy fails doctor --check, and no author, until a rule allows it', async () => {
    const { url } = await service();
    const direct = `node get.js ${url} direct`;
    const team = await stage(solo([editsSetup(`${direct} # edited`)]), project(direct));

    const { stdout } = await exits(
      1,
      team.cli('doctor', '--check', 'true', '--setup', 'sh setup.sh'),
    );
    expect(stdout).toMatch(/open network only on your own commit.*--forward/);

    expect((await team.run(NAMED)).pause.message).toContain('open network only on your own commit');
    const status = await (await team.resume({ allow: ['Network(sh setup.sh)'] })).ended;
    expect(status.outcome).toBe('done');
    expect(team.events('task_rejected')).toEqual([]);
  });

  test("Domain rules serve agents' commands, and deny wins", async () => {
    const [open, denied] = [await service(), await service()];
    const gets = [open.url, denied.url, open.url.replace('127.0.0.1', 'localhost')].map((url) =>
      bash(`node get.js ${url}`),
    );
    const team = await stage(solo([gets, [write('a', ''), complete()]]), GET);

    await team.run({
      team: 1,
      allow: ['Domain(127.0.0.1)'],
      deny: [`Domain(127.0.0.1:${denied.port})`],
    });

    expect(
      callsOf(team, 'ann')
        .slice(0, 3)
        .map(({ text }) => text),
    ).toEqual([
      'served',
      expect.stringContaining('forbids'),
      expect.stringContaining('No rule lets it reach localhost'),
    ]);
    expect([open.paths, denied.paths]).toEqual([['/'], []]);
  });

  test("set-up reaches the user's registries through the user's proxy, and only it gets their passwords", async () => {
    const asked = [];
    const upstream = createServer((request, response) => {
      asked.push(request.url);
      response.end();
    }).listen(0, '127.0.0.1');
    onTestFinished(() => upstream.close().closeAllConnections());
    await once(upstream, 'listening');

    const showsPassword = 'rev ~/.config/pip/pip.conf';
    const edited = `node get.js http://mirror.test/a && ${showsPassword} | grep -q owt-retnuh`;
    const team = await stage(
      solo([bash(`${showsPassword}; env`), editsSetup(edited)]),
      project('true'),
    );
    team.env.http_proxy = `http://127.0.0.1:${upstream.address().port}`;
    writeFiles(team.env.HOME, {
      '.config/pip/pip.conf': '[global]\nindex-url = http://me:hunter-two@mirror.test/',
    });

    await exits(
      0,
      team.cli('run', 'Add it.', '--team', '1', '--setup', 'sh setup.sh', '--check', 'true'),
    );

    expect(new Set(asked)).toEqual(new Set(['http://mirror.test/a']));
    expect(callsOf(team, 'ann')[0].text).toContain('tset.rorrim');
    expect(callsOf(team, 'ann')[0].text).not.toMatch(/owt-retnuh|proxy/);
  });

  test('downloads last, so a second set-up needs none, until they are cleaned', async () => {
    const { url, paths } = await service();
    const setup = `test -f ~/.cache/package || { mkdir -p ~/.cache; node get.js ${url} > ~/.cache/package; }`;
    const team = await stage(solo([[write('a', ''), complete()]]), project(setup));
    const config = { ...NAMED, check: 'grep -q served ~/.cache/package' };

    expect((await team.run(config)).outcome).toBe('done');
    expect((await team.run(config)).outcome).toBe('done');
    expect(paths).toHaveLength(1);

    await exits(0, team.cli('clean', '--all'));
    await team.run(config);
    expect(paths).toHaveLength(2);
  });
});
