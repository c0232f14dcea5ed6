import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import { judge } from '../../policy/judge.ts';
import { type Detection, detectCommands } from '../../project/detect/index.ts';
import { searchPath } from '../../workspace/environment.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { filesAt } from '../../workspace/project-files.ts';
import { probeSandbox } from '../../workspace/sandbox/probe.ts';
import { activeEnvironment, describeEnvironment } from '../../workspace/sandbox/python.ts';
import type { Location } from '../location/location.ts';

const KINDS = ['setup', 'check'] as const;

type Kind = (typeof KINDS)[number];

/** A worker with no sandbox refuses the run, so this host's own says nothing about a pool. */
async function containmentOf({ sandbox }: Settings, { cluster }: Pick<Location, 'cluster'>) {
  if (sandbox === 'off') return 'off';
  return cluster?.hasPool || 'backend' in (await probeSandbox()) ? 'sandboxed' : 'unavailable';
}

/** A command that nobody named is the repository's text, so it is judged as an agent's would be. */
async function mayRun(command: string, settings: Settings, location: Pick<Location, 'cluster'>) {
  const { allow, deny } = settings;
  const containment = await containmentOf(settings, location);
  // This spares most launches the parser.
  if (containment === 'sandboxed' && deny.length === 0) return true;

  return (await judge({ tool: 'bash', command }, { allow, deny, containment })).verdict === 'allow';
}

/** What the files of `base` suggest for the folder where the user stands. */
export async function detectAt(
  repository: Repository,
  base: string,
  settings: Settings,
  location: Pick<Location, 'cluster'>,
): Promise<Detection> {
  // Outside the sandbox an install would change the user's environment, and a worker has its own.
  const usesOwnPython =
    activeEnvironment() &&
    !location.cluster?.hasPool &&
    (await containmentOf(settings, location)) === 'sandboxed';
  const python = usesOwnPython ? describeEnvironment(repository.root) : undefined;

  const has = (program: string) =>
    Boolean(location.cluster?.hasPool) ||
    searchPath().some((folder) => existsSync(join(folder, program)));

  return detectCommands(filesAt(repository, base), repository.folder, { has, python });
}

/** Puts the detected commands in force where the user named none, and they may run unasked. */
export async function withDetected(
  settings: Settings,
  detection: Detection,
  location: Pick<Location, 'cluster'>,
): Promise<Settings> {
  const usable = async (kind: Kind) => {
    const found = settings[kind] === null ? detection[kind] : undefined;
    return found && (await mayRun(found.command, settings, location)) ? found : undefined;
  };
  const [setup, check] = await Promise.all(KINDS.map(usable));

  return {
    ...settings,
    ...(setup && { setup: { command: setup.command, network: false, detected: true as const } }),
    ...(check && { check: check.command }),
    detected: {
      setup: setup?.source ?? settings.detected?.setup,
      check: check?.source ?? settings.detected?.check,
    },
  };
}

/** A later process may lack the sandbox, or have new rules. */
export async function assertDetectedMayRun(
  settings: Settings,
  location: Pick<Location, 'cluster'>,
) {
  for (const kind of KINDS) {
    const command = kind === 'setup' ? settings.setup?.command : settings.check;
    if (!command || !settings.detected?.[kind] || (await mayRun(command, settings, location)))
      continue;

    throw new UsageError(
      `The run's \`${command}\` was detected, and may not run here: there is no sandbox, or a rule denies it. Resume with \`--${kind} COMMAND\` to name it yourself, or go without it: \`--no-${kind}\`.`,
      { code: 'UNTRUSTED' },
    );
  }
}

/** One line for each command that the user did not name, and one if nothing will be checked. */
export function describeCommands(settings: Settings, detection: Detection): string[] {
  const labels = { setup: 'Set-up', check: 'Check' };

  const lines = KINDS.flatMap((kind) => {
    const command = kind === 'setup' ? settings.setup?.command : settings.check;
    const source = settings.detected?.[kind];
    if (source) return `${labels[kind]}: ${command} (detected from ${source})`;

    const unused = command ? undefined : detection[kind];
    return unused
      ? `Detected \`${unused.command}\` from ${unused.source}, which needs your consent here, as there is no sandbox or a rule forbids it. Pass it with --${kind} to use it.`
      : [];
  });
  return settings.check
    ? lines
    : [
        ...lines,
        'This run has no check, so its result will be unverified. --check COMMAND names one.',
      ];
}
