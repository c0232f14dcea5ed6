import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listOf } from '../../../machines/shared/text.ts';
import { detectCommands } from '../../project/detect/index.ts';
import type { Repository } from '../git/repository.ts';
import { fields, spawnGit } from '../git/run.ts';
import { filesAt } from '../project-files.ts';
import { NO_NETWORK } from '../shell/report.ts';

/** A set-up or a check that failed on the user's own commit. */
export interface Failure {
  kind: 'setup' | 'check';
  command: string;
  output: string;
  /** The hosts that a set-up was kept from, and passed without. */
  doneWithout: string[];
  commit: string;
  /** The worktree that it ran in. */
  root: string;
  repository: Repository;
  isSandboxed: boolean;
  /** Whether it had the open network. */
  isOpen: boolean;
  /** The names of the user's variables that it did not get. */
  withheld: string[];
}

export const REFUSED_CONNECTION =
  /ECONNREFUSED|connection refused|(could not|couldn't|failed to|can't) connect/i;

const LOCAL_PORT =
  /(?:localhost|127\.0\.0\.1|::1\]?)["')]*(?::|\/127\.0\.0\.1:|(?: \([\d.:]+\))?,? port[ =]|', )(\d{2,5})\b/g;
const HOST =
  /(?:EAI_AGAIN|\bENOTFOUND|resolve(?: host:?)?|lookup|UnknownHostException:|Unknown host|host=|https?:\/\/) ?'?((?:[a-z\d-]+\.)+[a-z]{2,})/i;
const REGISTRY_REFUSAL =
  /\b(E40[13]|ENEEDAUTH|ERR_PNPM_FETCH_40[13]|YN0041|401 (Unauthorized|Client Error))\b/;
const UNSET = /not (set|defined|found)|unset|unbound|missing|required|must be|KeyError|NotPresent/i;
const ENTERS_A_FOLDER = /\bcd /;
const MISSING_PROGRAM = /([\w.+-]+): (?:command )?not found/;

/** Every shell has these, and many a repository mentions them. */
const COMMON_VARIABLE =
  /^(_|PWD|OLDPWD|SHLVL|EDITOR|VISUAL|PAGER|DISPLAY|HOSTNAME|MAIL|DEBUG|(NO|FORCE)_COLOR|COLORTERM|(TERM|SSH|XDG|LS|GIT|GITHUB|ANTHROPIC|PARTITUR|npm)_.*|.*_proxy)$/i;

function connectionAdvice({ output, isSandboxed, isOpen }: Failure) {
  if (!isSandboxed || isOpen || !REFUSED_CONNECTION.test(output)) return undefined;

  const ports = [...new Set([...output.matchAll(LOCAL_PORT)].map(([, port]) => port))].slice(0, 3);
  const flags = (ports.length > 0 ? ports : ['PORT']).map((port) => `--forward ${port}`).join(' ');
  return `A connection was refused, and the sandbox has a loopback of its own. To reach a service on this machine, pass \`${flags}\`.`;
}

function networkAdvice({ kind, output, isSandboxed, isOpen }: Failure) {
  if (!isSandboxed || isOpen || !NO_NETWORK.test(output)) return undefined;
  if (kind === 'setup') {
    return "It went around the sandbox's proxy, so it found no network. `--allow 'Network(COMMAND)'` gives that command the open network, even once agents have changed its scripts.";
  }

  const lines = output.split('\n').filter((line) => NO_NETWORK.test(line));
  const host = HOST.exec(lines.join('\n'))?.[1] ?? 'HOST';
  return `A check has no network. Download what it needs in \`--setup\`, or pass \`--allow 'Domain(${host})'\`.`;
}

function downloadAdvice({ kind, doneWithout }: Failure) {
  if (kind === 'setup' || doneWithout.length === 0) return undefined;

  const flags = doneWithout
    .slice(0, 3)
    .map((host) => `--allow 'Domain(${host})'`)
    .join(' ');
  return `The set-up was kept from a download. If the check needs that, pass \`${flags}\`.`;
}

async function folderAdvice({ kind, command, repository, commit }: Failure) {
  const { folder } = repository;
  if (folder === '.' || ENTERS_A_FOLDER.test(command)) return undefined;

  // A workspace may well keep its commands at the root.
  const detected = await detectCommands(filesAt(repository, commit), folder, { has: () => true });
  if (detected[kind] && !ENTERS_A_FOLDER.test(detected[kind].command)) return undefined;

  return `It started at the root of the repository. If it belongs where you stand, begin \`--${kind}\` with \`cd ${folder} &&\`.`;
}

function registryAdvice({ output, isSandboxed }: Failure) {
  if (!isSandboxed || !REGISTRY_REFUSAL.test(output)) return undefined;

  return 'The sandbox withholds the tokens in your settings. Pass one that can only read with `--env NAME`, or put it in an ignored .npmrc that .worktreeinclude names.';
}

function programAdvice({ output }: Failure) {
  const program = MISSING_PROGRAM.exec(output)?.[1];
  return (
    program &&
    `It did not find \`${program}\`. Put that on your PATH, or install it in \`--setup\`.`
  );
}

/** The variables that the output names, or else those of the user's that the repository reads. */
async function variableAdvice({ output, withheld, repository, commit }: Failure) {
  const candidates = withheld.filter(
    (name) => /^\w{4,}$/.test(name) && !COMMON_VARIABLE.test(name),
  );
  const complaints = output
    .split('\n')
    .filter((line) => UNSET.test(line))
    .join('\n');
  const named = [
    ...candidates.filter((name) => new RegExp(`\\b${name}\\b`).test(output)),
    ...(complaints.match(/\b(?!ERR_|MODULE_)[A-Z][A-Z\d]*_[A-Z\d_]+\b/g) ?? []),
  ];

  const search = [
    'grep',
    '-hoIwF',
    ...candidates.flatMap((name) => ['-e', name]),
    commit,
    '--',
    ':!*.md',
  ];
  const read = async () =>
    (await spawnGit(repository.root, search, { accept: 'any' })).stdout.split('\n');
  const found = named.length > 0 || candidates.length === 0 ? named : await read();

  const flags = [...new Set(found.filter(Boolean))].slice(0, 4).map((name) => `--env ${name}`);
  return (
    flags.length > 0 &&
    `It gets only the variables that you name. If it needs these, pass \`${flags.join(' ')}\`.`
  );
}

async function ignoredFileAdvice({ output, repository, root }: Failure) {
  const listing = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const missed = fields(
    (await spawnGit(repository.root, listing, { accept: 'any' })).stdout,
  ).filter((path) => output.includes(path) && !existsSync(join(root, path)));

  return (
    missed.length > 0 &&
    `It misses ${listOf(missed, 3)}, which git ignores. Build that in \`--setup\` or \`--check\`, or name it in .worktreeinclude.`
  );
}

const OTHERWISE = {
  setup: 'Name another with `--setup COMMAND`, or go without it with `--no-setup`.',
  check:
    'If it passes in your shell, compare the two: `--setup` and `--check` name other commands, and `--sandbox off` rules out the sandbox.',
};

/** Which flag would help, as far as the output shows. */
export async function adviceOn(failure: Failure): Promise<string> {
  const advisers = [
    connectionAdvice,
    networkAdvice,
    downloadAdvice,
    folderAdvice,
    registryAdvice,
    programAdvice,
    ignoredFileAdvice,
    variableAdvice,
  ];
  const found = (await Promise.all(advisers.map((advise) => advise(failure)))).filter(Boolean);

  return [
    ...found,
    ...(found.length === 0 || failure.kind === 'setup' ? [OTHERWISE[failure.kind]] : []),
  ].join(' ');
}
