import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { messageOf } from '../../machines/shared/errors.ts';
import { isWithin } from '../store/disk.ts';
import type { BareCheckout } from './bare-checkout.ts';
import type { Checkout, CheckoutContext } from './checkout.ts';
import { searchPath } from './environment.ts';
import { ifReadable } from './if-readable.ts';
import { makeFolder, spellings } from './sandbox/mounts.ts';
import type { AgentRun } from './workspace.ts';

const STDERR_CHARACTERS = 2_000;
const STDERR_LINES = 20;

/** The installed packages that a file belongs with, or else the file alone. */
function installationOf(file: string): string {
  return /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? file;
}

/** What the sandbox must show of the host, beyond the toolchains, for this command line to start. */
function filesOf(argv: string[]): string[] {
  // The folders on PATH are shown already, and nothing can be mounted on a link in one.
  const isOnPath = (file: string) => searchPath().some((one) => join(one, basename(file)) === file);

  return argv
    .filter((word) => isAbsolute(word) && ifReadable(() => fs.statSync(word).isFile()))
    .flatMap((file) => (isOnPath(file) ? fs.realpathSync.native(file) : spellings(file)))
    .map(installationOf);
}

/** The program can write here, so it may have left a link where a file belongs. */
function provide(folder: string, files: Record<string, string>): void {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });

  for (const [name, text] of Object.entries(files)) {
    const file = join(folder, name);
    makeFolder(dirname(file), folder);
    fs.rmSync(file, { recursive: true, force: true });
    fs.writeFileSync(file, text, { mode: 0o600 });
  }
}

/** Runs an agent program at a checkout. `fence` ends it at once, and the run's signal in good order. */
export async function runAgentAt(
  { shell, layout, repository, includes }: CheckoutContext,
  checkout: BareCheckout | Checkout,
  run: AgentRun,
  fence: AbortSignal,
): Promise<void> {
  const folder = join(layout.private, `agent-${run.slot}`);
  const root = await shell.rootFor(checkout);
  const { argv, env, files } = run.launchIn(folder, root);
  provide(folder, files);

  // Its commands can read these too, and it may renew them. No token may reach a commit or the log.
  const signIn = run.signIn.map((file) => join(homedir(), file));
  const learnTokens = () => {
    for (const file of signIn) includes.secrets.learn(fs.readFileSync(file, 'utf8'));
  };
  learnTokens();

  const command = {
    program: { argv, env },
    isReadOnly: !run.mayWrite,
    // The worktree has the repository's own files.
    shown: filesOf(argv).filter((path) => !isWithin(repository.root, path)),
    writable: [folder, ...signIn],
  };
  const reach = { port: run.port, needsHosts: signIn.length > 0 };

  const end = new AbortController();
  const job = await shell.startProgram(
    command,
    reach,
    checkout,
    AbortSignal.any([fence, end.signal]),
  );

  try {
    const onStray = (line: string) => job.log.append(`${line}\n`);
    const process = { ...job.pipes, ended: job.ended, onStray, root, folder };
    await run.talk(process, AbortSignal.any([fence, run.signal]));
  } catch (error) {
    end.abort();
    await job.ended;

    learnTokens();
    const stderr = job.log.take((text) => includes.secrets.mask(text)).output.trim();
    const lines = stderr.slice(-STDERR_CHARACTERS).split('\n').slice(-STDERR_LINES);
    throw new Error([messageOf(error), ...lines].filter(Boolean).join('\n'));
  } finally {
    end.abort();
    await job.ended;
    learnTokens();

    const edited = [...run.edited].map((path) => (isAbsolute(path) ? relative(root, path) : path));
    if ('authorship' in checkout) checkout.authorship.note('written', edited);
  }
}
