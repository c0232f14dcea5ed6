// Installs the package as its users do, outside the checkout, and tries what they would try first.
// The tarball holds the working tree, and the git URL names the last commit.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const checkout = join(import.meta.dirname, '..');
const scratch = mkdtempSync(join(tmpdir(), 'partitur-install-'));

const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const closedPort = server.address().port;
server.close();

const INSTALL = ['install', '--no-audit', '--no-fund', '--prefer-offline'];
const TYPE_CHECK = '--noEmit --strict --module nodenext --target es2023 --types node'.split(' ');

/** Output is shown only when a step fails. */
function run(cwd, command, args, env = process.env) {
  try {
    return execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  } catch ({ message, stdout }) {
    throw new Error(`${message}\n${stdout ?? ''}`);
  }
}

function folder(name) {
  mkdirSync(join(scratch, name));
  return join(scratch, name);
}

/** With no key and no settings of the developer's. */
function tryCommand(bin, home) {
  const env = { PATH: process.env.PATH, HOME: home, PARTITUR_HOME: join(home, 'state') };

  const events = run(home, bin, ['demo', '--json'], env).split('\n');
  const { outcome, verified } = JSON.parse(events.at(-1));
  if (outcome !== 'done' || !verified) throw new Error(`The demo ended with ${events.at(-1)}`);

  // No package of a provider is installed, so this reaches the closed port only if it is bundled.
  run(home, 'git', ['init', '--quiet', 'empty']);
  const local = { ...env, OLLAMA_HOST: `127.0.0.1:${closedPort}` };
  const models = ['--model', 'ollama:any', '--lead-model', 'ollama:any'];
  const { stdout } = spawnSync(bin, ['doctor', '--probe', ...models], {
    cwd: join(home, 'empty'),
    env: local,
    encoding: 'utf8',
  });
  if (!stdout.includes('could not be reached'))
    throw new Error(`A provider is missing:\n${stdout}`);

  run(home, bin, ['chart', 'teammate', '--format', 'svg'], env);
}

function tryInProject(name, source) {
  const project = folder(name);
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  run(project, 'npm', [...INSTALL, source, '@types/node@20']);

  tryCommand(join(project, 'node_modules/.bin/partitur'), project);

  const imports = ['partitur', 'partitur/machines', 'partitur/testing', 'partitur/web'].map(
    (entry) => `import '${entry}';`,
  );
  run(project, process.execPath, ['--input-type=module', '--eval', imports.join('')]);

  cpSync(join(checkout, 'test/install/consumer.ts'), join(project, 'consumer.ts'));
  cpSync(join(checkout, 'examples'), project, { recursive: true });
  const sources = readdirSync(project).filter((file) => /\.[jt]s$/.test(file));
  run(project, join(checkout, 'node_modules/.bin/tsc'), [...TYPE_CHECK, '--checkJs', ...sources]);

  console.log(`From ${name}: the demo runs, and all four entry points load and type-check.`);
}

function tryGlobally(name, source) {
  const prefix = folder(`${name}-global`);
  run(prefix, 'npm', [...INSTALL, '--global', '--prefix', prefix, source]);

  tryCommand(join(prefix, 'bin/partitur'), prefix);
  console.log(`From ${name}, globally: the demo runs.`);
}

try {
  const packed = folder('packed');
  run(checkout, 'npm', ['pack', '--pack-destination', packed]);
  const tarball = join(packed, readdirSync(packed)[0]);

  tryInProject('tarball', tarball);
  tryGlobally('tarball', tarball);

  const url = `git+${pathToFileURL(checkout)}#${run(checkout, 'git', ['rev-parse', 'HEAD'])}`;
  tryInProject('git', url);
  tryGlobally('git', url);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
