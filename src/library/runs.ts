import type { ProtocolDefinition } from '../../machines/shared/definition.ts';
import * as standby from '../cluster/standby.ts';
import * as continued from '../run/continue.ts';
import type { LocateOptions, ResumeOptions, StartOptions } from '../run/options.ts';
import * as preview from '../run/preview.ts';
import * as resume from '../run/resume.ts';
import type { Run } from '../run/run.ts';
import * as start from '../run/start.ts';
import * as stored from '../run/stored-run.ts';
import { PARTS } from './parts.ts';

/**
 * Starts a run on the repository that holds `cwd`. Resolves once its first record is synced.
 *
 * @example
 * const run = await startRun({ goal: 'Add saved searches', config: { team: 3 } });
 * const { outcome, branch } = await run.ended;
 */
export function startRun(options: StartOptions): Promise<Run> {
  return start.startRun(options, PARTS);
}

/**
 * What a run would start from now. It refuses what `startRun` would, and creates nothing.
 *
 * @example
 * const { detected, unsaved } = await previewRun();
 */
export function previewRun(
  options: Parameters<typeof preview.previewRun>[0] = {},
): Promise<preview.Preview> {
  return preview.previewRun(options, PARTS);
}

/**
 * Goes on after a crash, a signal or a pause. A finished run only reports its outcome again.
 *
 * @example
 * const run = await resumeRun({ config: { budget: 40 } });
 */
export function resumeRun(options: ResumeOptions = {}): Promise<Run> {
  return resume.resumeRun(options, PARTS);
}

/**
 * Reopens a finished or stopped run, merges in what the user's branch has gained, and hands the
 * Lead `text`. Caps and `team` count the whole run.
 *
 * @example
 * const run = await continueRun({ text: 'Also sort them by date.', config: { team: 4 } });
 */
export function continueRun(options: continued.ContinueOptions = {}): Promise<Run> {
  return continued.continueRun(options, PARTS);
}

/**
 * Opens a run to look at it or act on it, whether it is live, dead or finished.
 *
 * @example
 * const run = await openRun();
 * await run.act({ command: 'send', to: 'lead', text: 'Skip the docs.' });
 */
export function openRun(options: LocateOptions = {}): Promise<stored.StoredRun> {
  return stored.openRun(options, PARTS);
}

/**
 * Waits until a run's owner has died or left, takes its place, and calls `takeOver` with options to
 * pass on to `resumeRun`. A pause that needs a person is not a standby's to end: it throws then.
 *
 * @example
 * const run = await standBy({}, (which) => resumeRun(which));
 */
export function standBy<Result>(
  options: ResumeOptions & { onWaiting?: (run: string) => void },
  takeOver: (which: Pick<LocateOptions, 'run' | 'journal'>) => Promise<Result>,
): Promise<Result> {
  return standby.standBy(options, takeOver, PARTS);
}

/**
 * Loads a module whose default export is a protocol, and refuses one that could not run.
 *
 * @example
 * const { review } = await diagrams(await loadProtocol('protocol.mjs'));
 */
export async function loadProtocol(file: string): Promise<ProtocolDefinition> {
  const { importProtocol } = await import('../run/protocol/load.ts');
  return (await importProtocol(file)).definition;
}
