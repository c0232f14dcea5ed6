import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { BlockedError } from '../../../machines/shared/errors.ts';
import { MASK, Secrets } from '../../../src/workspace/secrets.ts';
import {
  existsIn,
  filesAt,
  fingerprint,
  isolatedRepo,
  leaseOf,
  never,
  offline,
  readIn,
  startRun,
} from './support.ts';

/** A command that counts its own runs. */
function counter(repo, name = 'count') {
  const command = `printf x >> ${join(repo.scratch, name)}`;
  return {
    command,
    runs: () => (existsIn(repo.scratch, name) ? readIn(repo.scratch, name).length : 0),
  };
}

function repoWithSecrets() {
  const repo = isolatedRepo({
    '.gitignore': '.env\nlocal/\nnode_modules/\n',
    '.worktreeinclude': '\uFEFF.env\r\n\r\nlocal/*.json\r\nnotes.txt\r\n',
  });
  repo.write({
    '.env': 'NODE_ENV=development\nDB_PASSWORD=correct-horse\n',
    'local/app.json': '{}',
    'notes.txt': 'not ignored',
    'node_modules/lib/.env': 'sample',
  });
  return repo;
}

test('set-up runs once a directory, and again for a new lockfile, manifest or command', async () => {
  const repo = isolatedRepo({ 'yarn.lock': '1', 'package.json': '{}' });
  const { command, runs } = counter(repo);
  const setup = offline(`${command}; mkdir -p node_modules`);
  const first = await startRun(repo);
  await first.workspace.warm([1], first.base, setup);
  await first.open(leaseOf('a'), first.base, setup);
  await first.workspace.close();

  const { open, bash } = await startRun(repo);
  await open(leaseOf('b'), repo.commit({ 'index.js': '' }), setup);
  expect(runs()).toBe(1);

  const tip = repo.commit({ 'yarn.lock': '2' });
  await bash(await open(leaseOf('c'), tip, setup), 'rmdir node_modules');
  expect(runs()).toBe(2);

  await open(leaseOf('d'), tip, setup);
  await open(leaseOf('e'), tip, offline(command));
  expect(runs()).toBe(4);

  await open(leaseOf('f'), repo.commit({ 'package.json': '{ }' }), offline(command));
  expect(runs()).toBe(5);
});

test('closing a lease does not wait for the install that its opening waits for', async () => {
  const { repo, workspace, base, open } = await startRun();
  const { command, runs } = counter(repo);
  const setup = offline(`${command}; sleep 600`);
  const warming = workspace.warm([1], base, setup);
  await vi.waitUntil(runs, 20_000);

  const opening = expect(open(leaseOf('a'), base, setup)).rejects.toThrow();

  expect(await workspace.closeLease(leaseOf('a'))).toEqual({ savedRef: null });
  await Promise.all([opening, warming]);
});

test("set-up's output is in no commit, but work in a folder that it made is", async () => {
  const { workspace, base, open, bash } = await startRun();
  const setup = offline(
    'mkdir -p gen node_modules/a; touch gen/made node_modules/a/x; echo >> README.md',
  );
  const lease = await open(leaseOf('a'), base, setup);
  await bash(lease, 'touch gen/mine node_modules/added; git add --all');

  expect(await workspace.commitLease(lease, 'a')).toMatchObject({ files: ['gen/mine'] });
});

test('a file that set-up made is committed once an agent writes it on purpose', async () => {
  const { workspace, base, open, tool } = await startRun();
  const lease = await open(leaseOf('a'), base, offline('touch config.json other.json'));
  await tool({ lease }, 'write_file', { path: './config.json', content: '{}' });

  expect(await workspace.commitLease(lease, 'a')).toMatchObject({ files: ['config.json'] });
});

test('a failed set-up blocks a lease, keeps a check from running, and spares a sync', async () => {
  const { workspace, base, open, deliver } = await startRun(isolatedRepo(), { sandbox: 'auto' });
  const setup = offline('echo registry-unreachable; exit 7');

  const error = await open(leaseOf('a'), base, setup).catch((error) => error);
  expect(error).toBeInstanceOf(BlockedError);
  expect(error.message).toMatch(/^The set-up .* exit code 7\. .*--setup.*\nregistry-unreachable/);

  const [check] = await workspace.check(base, ['true'], setup, never);
  expect(check).toMatchObject({ passed: false, cannotRun: true });

  const lease = await open(leaseOf('a'));
  const tip = await deliver(leaseOf('b', 2), { 'b.txt': 'b' });
  expect(await workspace.syncLease(lease, tip, setup, never)).toEqual({ conflicts: [] });
});

test("the gate keeps nothing between checks but set-up's output", async () => {
  const { workspace, base } = await startRun(
    isolatedRepo({ '.gitignore': 'out/\n*.log\n', a: 'a' }),
  );
  const litter = 'touch out/stale new x.log; echo changed > a';
  const list = 'cat a; find . -mindepth 1 -name ".git*" -prune -o -print | LC_ALL=C sort';

  const results = await workspace.check(base, [litter, list], offline('mkdir -p out/empty'), never);

  expect(results[1].output).toBe('a./a\n./out\n./out/empty\n');
});

test('guarantee 11: a check does not pass on what set-up built from an older tree', async () => {
  const repo = isolatedRepo({ 'src/a.txt': 'good', 'src/b.txt': '', '.gitignore': 'dist' });
  const { workspace, base } = await startRun(repo);
  const setup = offline('mkdir -p dist && cp src/* dist');
  const check = async (commit) =>
    (await workspace.check(commit, ['ls dist; grep -q good dist/a.txt'], setup, never))[0];

  expect(await check(base)).toMatchObject({ passed: true });
  repo.git('rm', '--quiet', 'src/b.txt');
  const broken = repo.commit({ 'src/a.txt': 'bad' });

  expect(await check(broken)).toMatchObject({ passed: false, output: 'a.txt\n' });
});

test('a tree is checked once a command, unless the check failed', async () => {
  const { repo, workspace, base } = await startRun();
  const [green, red, missing] = ['green', 'red', 'missing'].map((name) => counter(repo, name));
  const commands = [green.command, `${red.command}; false`, `${missing.command}; no-such-program`];

  await workspace.check(base, commands, null, never);
  const results = await workspace.check(repo.commit({}, 'Same tree'), commands, null, never);

  expect(results).toMatchObject([
    { passed: true },
    { passed: false, cannotRun: false },
    { passed: false, cannotRun: true },
  ]);
  expect([green.runs(), red.runs(), missing.runs()]).toEqual([1, 2, 2]);
});

test('a check that is interrupted rejects, and one that times out is red but not remembered', async () => {
  const { repo, workspace, base } = await startRun();
  const { command, runs } = counter(repo);
  const slow = [`${command}; sleep 60`];
  const stop = new AbortController();

  const interrupted = workspace.check(base, slow, null, stop.signal);
  await vi.waitUntil(runs, 20_000);
  stop.abort();
  await expect(interrupted).rejects.toThrow();

  const hasty = (await startRun(repo)).workspace;
  const [first] = await hasty.check(base, slow, null, never, { timeoutMs: 20 });
  const [second] = await hasty.check(base, slow, null, never, { timeoutMs: 20 });
  expect(first).toMatchObject({ passed: false, cannotRun: false });
  expect(second).not.toBe(first);
});

test("a clean install in a worktree leaves the user's dependencies alone", async () => {
  const { repo, open, bash } = await startRun(repoWithSecrets());
  const before = fingerprint(repo);

  await bash(await open(leaseOf('a')), 'rm -rf node_modules/* local/*; echo changed > .env');

  expect(fingerprint(repo)).toEqual(before);
});

test('a check sees the workspace package that the task broke', async () => {
  const run = await startRun(isolatedRepo({ 'packages/lib/run.sh': 'exit 0' }));
  const setup = offline('mkdir -p node_modules; ln -sfn ../packages/lib node_modules/lib');
  const { commit } = await run.submit(leaseOf('a'), { 'packages/lib/run.sh': 'exit 1' });
  const check = (tip) => run.workspace.check(tip, ['sh node_modules/lib/run.sh'], setup, never);

  expect(await check(run.base)).toMatchObject([{ passed: true }]);
  expect(await check(commit)).toMatchObject([{ passed: false, cannotRun: false }]);
});

test('included files are copied, and in no commit even when forced', async () => {
  const { repo, workspace, open, bash } = await startRun(repoWithSecrets());
  const lease = await open(leaseOf('a'));
  const present = 'test -f .env -a -f local/app.json -a ! -e notes.txt -a ! -e node_modules';
  expect((await bash(lease, present)).isError).toBe(false);

  await bash(lease, 'git add --force .env; : > .gitignore; touch local/mine.txt');
  const { commit } = await workspace.commitLease(lease, 'a');

  expect(filesAt(repo, commit)).toEqual(['.gitignore', '.worktreeinclude', 'local/mine.txt']);
  expect(await workspace.check(commit, [present], null, never)).toMatchObject([{ passed: true }]);
});

test('a committed link does not lead an included file out of the worktree', async () => {
  const { repo, workspace, open, bash, rootOf } = await startRun(repoWithSecrets());
  const lease = await open(leaseOf('a'));
  await bash(lease, 'rm -r local');
  symlinkSync(repo.scratch, join(rootOf(lease), 'local'));
  const { commit } = await workspace.commitLease(lease, 'a');

  await open(leaseOf('b'), commit);

  expect(filesAt(repo, commit)).toContain('local');
  expect(existsIn(repo.scratch, 'app.json')).toBe(false);
});

test('secrets are masked from the first call, and the mask is never written to a file', async () => {
  const { workspace, base, open, tool, bash, rootOf } = await startRun(repoWithSecrets());
  const masked = `NODE_ENV=development\nDB_PASSWORD=${MASK}`;
  expect(workspace.mask('correct-horse')).toBe(MASK);

  const lease = await open(leaseOf('a'));
  expect((await bash(lease, 'cat .env')).text).toContain(masked);
  expect((await workspace.check(base, ['cat .env'], null, never))[0].output).toContain(masked);

  expect((await tool({ lease }, 'write_file', { path: '.env', content: masked })).isError).toBe(
    true,
  );
  expect(readIn(rootOf(lease), '.env')).toContain('correct-horse');
});

test('a review gets no included files', async () => {
  const { open, rootOf } = await startRun(repoWithSecrets(), { copyIncludes: false });

  expect(existsIn(rootOf(await open(leaseOf('a'))), '.env')).toBe(false);
});

test.each([
  ['export API_KEY="two words" # note', 'two words'],
  ['SECRET_KEY_BASE=a$b(c).d # note\r', 'a$b(c).d'],
  ['DATABASE_URL=postgres://app:hunter22@db/app', 'hunter22'],
  ['{"db": {"user": "app", "password": "open-sesame"}}', 'open-sesame'],
  ['DB=Server=db;User=app;Password=open-sesame;', 'open-sesame'],
  ['db:\n  pass: open-sesame', 'open-sesame'],
  ['//registry.example.com/:_authToken=open-sesame', 'open-sesame'],
  ['HOOK_URL=https://example.com/x/9f8a7b6c5d4e3f2a1b0c9d8e', '9f8a7b6c5d4e3f2a1b0c9d8e'],
  ['-----BEGIN PRIVATE KEY-----\nabc/def/ghi\n-----END PRIVATE KEY-----', 'abc/def/ghi'],
  ['{"port": 5432, "password": "open-sesame"}', 'open-sesame'],
  ['export PORT=1 DB_PASSWORD=open-sesame', 'open-sesame'],
  ['PASSWORD=[open-sesame', '[open-sesame'],
  ['DBPASS=`open-sesame`', 'open-sesame'],
  ['mail.smtp.pass=open-sesame', 'open-sesame'],
  ['db:\r\n  password: |\r\n    open-sesame\r\n  host: db', 'open-sesame'],
  ["['password' => 'open-sesame']", 'open-sesame'],
  ["define('DB_PASSWORD', 'open-sesame');", 'open-sesame'],
  ['<server><password>open-sesame</password></server>', 'open-sesame'],
  ['machine git.test login me password open-sesame', 'open-sesame'],
  ['db:5432:app:me:open-sesame', 'open-sesame'],
  ['-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\n\nabc/def/ghi\n-----END', 'abc/def/ghi'],
])('masks the secret in %j', (file, secret) => {
  const secrets = new Secrets();
  secrets.learn(file);

  expect(secrets.mask(secrets.mask(`(${secret})`))).toBe(`(${MASK})`);
});

test('a short secret is masked after its name, and nowhere else', () => {
  const secrets = new Secrets();
  secrets.learn('PIN="4711"\nDB=mysql://me:cat@db');

  expect(secrets.mask('PIN="4711" DB=mysql://me:cat@db; cat 4711')).toBe(
    `PIN="${MASK}" DB=mysql://me:${MASK}@db; cat 4711`,
  );
});

test("masks files that PowerShell saved as UTF-16, and the provider's key", async () => {
  const repo = isolatedRepo({ '.gitignore': '.env' });
  const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  repo.write({ '.env': utf16('PASSWORD=open-sesame'), '.worktreeinclude': utf16('.env\r\n') });
  vi.stubEnv('ANTHROPIC_API_KEY', 'a-dummy-key-of-some-length');
  const { open, tool, bash } = await startRun(repo);
  const lease = await open(leaseOf('a'));

  expect((await tool({ lease }, 'read_file', { path: '.env' })).text).toBe(`PASSWORD=${MASK}`);
  expect((await bash(lease, 'printf a-dummy-key-of-some-length')).text).toBe(MASK);
});

test('never masks an ordinary value', () => {
  const file = [
    ...['NODE_ENV=development', 'SECRET=development', 'DB_PASSWORD=postgres', 'TOKEN_TTL=3600000'],
    ...['AUTH_PROVIDER=github', 'KEY_FILE=./certs/key.pem', 'API_KEY=', 'PORT=3000'],
    ...['API_URL=https://api.example.com/v1', 'BUCKET=my-uploads-production-2024'],
    ...['KEYCLOAK_REALM=customers', 'KEYBOARD=qwerty', 'CACHE_KEY=homepage'],
    ...['LOGIN=http://auth:8080/api', 'TOKEN_LIMIT=4096', '<key>BUNDLE_ID</key>'],
    ...['USE_AUTH=true', '"credentials": {', '"secrets": [],', 'auth: {"user": "someone"}'],
  ].join('\n');
  const secrets = new Secrets();
  secrets.learn(file);

  expect(secrets.mask(file)).toBe(file);
});
