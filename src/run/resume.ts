import { settingsOf } from '../../machines/shared/select.ts';
import type { Config } from '../project/config.ts';
import { eventsOf } from '../views/events.ts';
import { assertCanReview, frozenOf } from './frozen.ts';
import { settingsToGoOn } from './going-on.ts';
import { type Location, locate } from './location/location.ts';
import { noteRepository } from './location/moved.ts';
import type { ResumeOptions } from './options.ts';
import type { Parts } from './parts.ts';
import { BUILT_IN, namedProtocol, protocolToResume } from './protocol/choose.ts';
import { Run } from './run.ts';
import { openSession } from './session/open.ts';
import { withRenewedRules } from './settings/renewed-rules.ts';
import { assertNothingNew, resumedSettings } from './settings/resumed-settings.ts';
import { configOf } from './settings/settings.ts';
import { restoreWorktrees } from './worktrees.ts';

/** Becomes the owner of a stored run. With no `config`, it is only to act on it. */
export function takeOver(
  location: Location,
  options: ResumeOptions,
  config?: Config,
  { reopens = false } = {},
) {
  return openSession(location, options, async ({ world, finalRecord }) => {
    const isOver = finalRecord && !reopens;
    if (isOver && config) assertNothingNew(world, config, options.onWarning);

    // A finished run that is reopened gets this release's prompts, the reviewer's among them.
    if (config?.review && !(reopens && finalRecord)) assertCanReview(world);

    const stored = settingsOf(world);
    const { attended = false } = options;
    // Whoever kept the run open has gone, and nobody else would stop it.
    const endsByItself = reopens && !attended && stored.lead === 'model';
    const { ending = endsByItself ? 'automatic' : stored.ending } = options;
    const frozen = frozenOf(world);
    const resumed = { ...resumedSettings(world, config ?? {}), ending, attended };
    const settings = reopens
      ? await withRenewedRules(resumed, location, frozen.beginning, options)
      : resumed;

    // Only a run that will go on needs its servers, and a finished one takes no step at all.
    const fixed = config && !isOver ? frozen : { ...frozen, mcpServers: {} };
    const protocol = isOver
      ? BUILT_IN
      : await protocolToResume(location.repository.root, world, namedProtocol(options));

    return { settings, fixed, protocol, finalRecord };
  });
}

export async function resumeRun(options: ResumeOptions, parts: Parts): Promise<Run> {
  const config = configOf(options);
  const location = await locate(options, parts);
  const { session, settings, finalRecord } = await takeOver(location, options, config);
  const run = new Run(session, options);

  if (finalRecord) {
    const outcome = eventsOf(finalRecord).filter(({ type }) => type === 'run_finished');
    for (const event of outcome) run.emit('event', event);

    await session.leave();
    return run;
  }

  await session.orLeave(async () => {
    const going = await settingsToGoOn(settings, session, options);
    noteRepository(location);

    const losses = await restoreWorktrees(session.world, session.dependencies.workspace, settings);
    await session.resume(going, losses);
  });
  return run;
}
