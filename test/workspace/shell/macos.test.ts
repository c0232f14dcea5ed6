import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { createCheckoutContext } from '../../../src/workspace/checkout-context.ts';
import { openCommandNetwork } from '../../../src/workspace/network/network.ts';
import { closed, readOnly, writable } from '../../../src/workspace/sandbox/backend.ts';
import { prove } from '../../../src/workspace/sandbox/proof.ts';
import { sandboxRuntime } from '../../../src/workspace/sandbox/sandbox-runtime.ts';
import { seatbeltProfile } from '../../../src/workspace/sandbox/seatbelt.ts';
import { NO_GRANTS } from '../../../src/workspace/workspace.ts';
import { needsBubblewrap } from '../../support/needs.ts';
import { writeFiles } from '../../support/repo.ts';
import { isolatedRepo } from '../git/support.ts';
import { createStage, never, useBackend } from './stage.ts';

useBackend('sandbox-runtime');

// Only a Mac can enforce a profile. These tests read its text.
describe('a Seatbelt profile', () => {
  const root = "/Users/o'neil/[a]";
  const view = {
    paths: [writable(root), readOnly(`${root}/.git`), closed(`${root}/.env`)],
    cwd: root,
    variables: {},
  };
  const rulesOf = (more = {}) => seatbeltProfile({ ...view, ...more }).split(/\n(?=\()/);
  const network = (more) =>
    rulesOf(more)
      .join('\n')
      .match(/^\(allow network.* ip .*$/gm);

  test('closes every file, opens the view, and then closes what lies in that', () => {
    const rules = rulesOf();
    const last = (start, path) =>
      rules.findLastIndex((rule) => rule.startsWith(start) && rule.includes(`(subpath "${path}")`));
    const reading = [
      last('(deny file-read*', '/'),
      last('(allow file-read*', root),
      last('(deny file-read*', `${root}/.env`),
    ];
    const writing = [last('(allow file-write*', root), last('(deny file-write*', `${root}/.git`)];

    expect(rules[1]).toMatch(/^\(deny default/);
    for (const order of [reading, writing]) {
      expect(order).not.toContain(-1);
      expect(order).toEqual(order.toSorted((a, b) => a - b));
    }
    expect(rules).toContain(`(deny file-write-unlink (literal "${root}"))`);
    expect(rules.join()).not.toMatch(/\.vscode|\/tmp\/claude/);
  });

  test("has only the ports that are given, and never the host's sockets", () => {
    expect(network({})).toBe(null);
    expect(network({ reach: [5432], ownPorts: [20020] })).toEqual([
      '(allow network-outbound (remote ip "localhost:5432"))',
      '(allow network-outbound (remote ip "localhost:20020"))',
      '(allow network-bind network-inbound (local ip "localhost:20020"))',
    ]);
    expect(network({ reach: 'loopback' }).join()).not.toContain('remote ip "*');
    expect(
      rulesOf({ reach: 'host' })
        .join()
        .match(/remote unix-socket \(.*?\)|network\*/g),
    ).toEqual([
      `remote unix-socket (subpath "${root}")`,
      'remote unix-socket (subpath "/private/var/run/mDNSResponder")',
    ]);
  });

  test('is refused for a view that needs a mount', () => {
    const paths = [{ path: '/a', access: 'read', source: '/b' }];
    expect(() => rulesOf({ paths })).toThrow('cannot show /b at /a');
  });
});

describe.runIf(needsBubblewrap("macOS's back end"))('on the Linux side of sandbox-runtime', () => {
  const changing = (change) => ({
    ...sandboxRuntime,
    wrap: (argv, view) => sandboxRuntime.wrap(argv, { ...view, ...change(view) }),
  });

  test('the probe passes a sound sandbox, and leaves nothing', async () => {
    const { env, scratch } = isolatedRepo();
    vi.stubEnv('TMPDIR', scratch);
    const before = [env.HOME, scratch].map((folder) => fs.readdirSync(folder));

    expect(await prove(sandboxRuntime)).toEqual({ backend: sandboxRuntime });
    expect([env.HOME, scratch].map((folder) => fs.readdirSync(folder))).toEqual(before);
  });

  test.each([
    [
      /could write outside, read the home folder, .*socket outside.*environment/,
      { wrap: async (argv) => argv },
    ],
    [
      /could read the home folder\.$/,
      changing(({ paths }) => ({ paths: [...paths, readOnly(process.env.HOME)] })),
    ],
    [/could connect to a listener outside\.$/, changing(() => ({ reach: 'host' }))],
    [/could not connect to a listener outside\.$/, changing(() => ({ reach: undefined }))],
    [
      /could not run \(no such profile/,
      { wrap: async () => ['sh', '-c', 'echo no such profile >&2; exit 65'] },
    ],
    [/printed nothing/, { wrap: async () => ['true'] }],
  ])('the probe refuses one that %s', async (reason, backend) => {
    isolatedRepo();
    expect(await prove(backend)).toEqual({ problem: expect.stringMatching(reason) });
  });

  test.each([
    [['Domain(localhost)'], [], true],
    [['Domain(localhost:5432)', 'Domain(example.com)'], [], false],
    [['Domain(localhost)'], ['Domain(127.0.0.1:5432)'], false],
  ])('allowing %s and denying %s opens the loopback: %s', async (allow, deny, isOpen) => {
    const network = await openCommandNetwork(() => ({ ...NO_GRANTS, allow, deny }), {});
    await network.close();

    expect(network.reach() === 'loopback').toBe(isOpen);
  });

  test('a check that is refused a port names the rule that opens it', async () => {
    const { shell, checkout } = await createStage({ sandbox: 'auto' });
    const command = 'echo Error: listen EPERM: operation not permitted 0.0.0.0; exit 1';

    const { output } = await shell.run({ command, checkout, timeoutMs: 30_000, signal: never });

    expect(output).toContain('Domain(localhost)');
  });

  test("the user's Python environment gives way to the worktree's", async () => {
    const { bash, repo, home, checkout } = await createStage({ sandbox: 'auto' });
    const environments = [join(home, 'env'), join(repo.root, '.venv')];
    for (const folder of environments) writeFiles(folder, { 'pyvenv.cfg': '', 'bin/python': '' });
    vi.stubEnv('PATH', [...environments.map((at) => `${at}/bin`), process.env.PATH].join(':'));

    const { text } = await bash('echo "$VIRTUAL_ENV$PATH"');

    expect(text.split(':')[0]).toBe(join(checkout.root, '.venv/bin'));
  });

  test("a filter that could read the credentials in git's settings is refused", async () => {
    const { repo, options } = await createStage({ sandbox: 'off' });
    repo.git('remote', 'add', 'origin', 'https://ann:private-word@example.invalid/a.git');
    repo.git('config', 'filter.mine.clean', 'sh clean.sh');
    const repository = { ...options.repository };
    const { shell } = createCheckoutContext({ ...options, repository, sandbox: 'auto' });

    const running = shell.contain(['git'], { root: repo.root, tempDir: repo.scratch }, []);

    await expect(running).rejects.toThrow(/filter "mine".*credential helper/);
  });
});
