import { at, LEAD } from '../../machines/shared/addresses.ts';
import { BlockedError, UsageError } from '../../machines/shared/errors.ts';
import { send } from '../../machines/shared/outbox.ts';
import { noteOf, the } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import type { Cause } from '../kernel/record.ts';
import type { Config } from '../project/config.ts';
import { checked } from '../project/reading.ts';
import { text } from '../tools/schemas.ts';
import { recapOf } from '../views/briefing.ts';
import { recentSubjects } from '../workspace/git/commits.ts';
import { requireCommit } from '../workspace/git/repository.ts';
import { type Command, causeOf } from './commands.ts';
import { frozenOf } from './frozen.ts';
import { settingsToGoOn } from './going-on.ts';
import { locateWithChanges } from './location/first-record.ts';
import type { Location } from './location/location.ts';
import { noteRepository } from './location/moved.ts';
import type { ResumeOptions } from './options.ts';
import type { Parts } from './parts.ts';
import { fixPrompts, hasOlderPrompts } from './prompts.ts';
import { BUILT_IN } from './protocol/choose.ts';
import { takeOver } from './resume.ts';
import { Run } from './run.ts';
import { continuation, upgrade } from './session/lifecycle.ts';
import type { RunSession } from './session/session.ts';
import { resolveAt } from './settings/resolve.ts';
import { configOf } from './settings/settings.ts';
import { restoreWorktrees } from './worktrees.ts';

export interface ContinueOptions extends ResumeOptions {
  /** What the Lead is asked. With none, a finished run only catches up and is checked again. */
  text?: string;
  /** The branch or commit to catch up with. By default, the branch that the run started from. */
  from?: string;
  /** A task to undo, in place of catching up. */
  undo?: string;
}

const TAIL_CHARACTERS = 20_000;

/** A run that was cut off while it closed must finish before it can be reopened. */
async function takeOverToContinue(location: Location, options: ContinueOptions, config: Config) {
  const open = () => takeOver(location, options, config, { reopens: true });
  const opened = await open().catch((error) => {
    if (error?.code !== 'OWNED') throw error;

    const next = 'While it is live, use `partitur send lead "TEXT"` and `partitur sync`.';
    throw new UsageError(`${error.message} ${next}`, { code: 'OWNED' });
  });
  const { session, settings, finalRecord } = opened;
  if (finalRecord || the(session.world, 'run').context.ending === null) return opened;

  await session.orLeave(async () => {
    await session.resume(settings);
    await session.until(() => the(session.world, 'run').context.pause !== null);
  });
  const { pause } = await session.leave();
  if (pause) throw new BlockedError(pause.message, { code: 'RUN_PAUSED' });
  return open();
}

/** This release's prompts and tools, and a new conversation for the Lead, which the old ones would break. */
async function renewal(session: RunSession, settings: Settings, options: ContinueOptions) {
  const { world, location, dependencies } = session;
  const { repository } = location;
  const frozen = frozenOf(world);

  const { env, onWarning } = options;
  const only = { env, onWarning, protocol: BUILT_IN.definition, config: { deny: settings.deny } };
  const { project } = await resolveAt(location, null, only, settings);
  const roles = project.roles.filter(({ name }) => noteOf(world, 'role', name.toLowerCase()));
  const subjects = await recentSubjects(repository, frozen.beginning.origin);
  const start = { settings, detection: {}, unsaved: [], folder: repository.folder, subjects };

  const causes = fixPrompts(frozen, { ...project, roles }, start, dependencies);
  if (settings.lead !== 'model') return causes;

  const recap = recapOf(world, session.conversationOf(LEAD).asText(TAIL_CHARACTERS));
  return [...causes, send(at.turn(LEAD), { type: 'RESTART', text: recap })];
}

function requestsOf({ text, from, undo }: ContinueOptions): Command[] {
  return [
    undo === undefined ? { command: 'sync', from } : { command: 'undo', task: undo },
    ...(text === undefined ? [] : [{ command: 'send', to: LEAD, text } as const]),
  ];
}

function assertSomeoneReads({ lead, ending }: Settings, id: string): void {
  if (lead === 'model' || ending === 'manual') return;

  throw new UsageError(
    `No model leads ${id}, so nobody would read the request. Go on from its branch with \`partitur run --from partitur/${id} "TEXT"\`.`,
    { code: 'REFUSED' },
  );
}

export async function continueRun(options: ContinueOptions, parts: Parts): Promise<Run> {
  const config = configOf(options);
  const hasRequest = checked('the request', text.optional(), options.text) !== undefined;
  const location = await locateWithChanges(options, parts, 'Start a run instead.');
  if (options.from !== undefined) await requireCommit(location.repository, options.from);

  const { session, finalRecord, ...stored } = await takeOverToContinue(location, options, config);
  const { world, dependencies } = session;
  const run = new Run(session, options);

  await session.orLeave(async () => {
    if (hasRequest) assertSomeoneReads(stored.settings, location.id);
    const callsModels = hasRequest || !finalRecord;
    const settings = await settingsToGoOn(stored.settings, session, options, { callsModels });
    if (finalRecord) await dependencies.branch.restore(the(world, 'merge-queue').context.tip);
    noteRepository(location);

    const isRenewed = finalRecord && hasOlderPrompts(world);
    const causes: Cause[] = [
      ...(isRenewed ? await renewal(session, settings, options) : upgrade(world)),
      continuation(world, settings, world.clock),
      ...(await restoreWorktrees(world, dependencies.workspace, settings)),
      ...requestsOf(options).map((command) => causeOf(command, session.mask)),
    ];
    await session.reopen(causes);
  });
  return run;
}
