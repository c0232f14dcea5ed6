import { isDeepStrictEqual } from 'node:util';
import { UsageError } from '../../../machines/shared/errors.ts';
import { keep } from '../../../machines/shared/outbox.ts';
import { runIs, settingsOf } from '../../../machines/shared/select.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import { isTrusted, withoutSensitiveParts } from '../../project/trust.ts';
import type { Toolbox } from '../../tools/toolbox.ts';
import { resolveCommit } from '../../workspace/git/commits.ts';
import type { Beginning } from '../beginning.ts';
import type { RenewRules } from '../effects/context.ts';
import type { Location } from '../location/location.ts';
import type { ResumeOptions } from '../options.ts';
import { withAgentsUnder } from './agent-vetting.ts';
import { readProject, withSettingsFiles } from './project-settings.ts';

type Options = Pick<ResumeOptions, 'env' | 'onWarning'>;

const asStored = (value: unknown) => JSON.parse(JSON.stringify(value));

/**
 * Reads the user's deny rules as they are now, and their hooks at a commit, if one is given.
 * `over` lays them over a run's settings, and widens nothing.
 */
async function readRules(
  { repository, home }: Location,
  base: string | null,
  { env, onWarning }: Options,
) {
  const project = await readProject(repository, { base, env });

  const over = (settings: Settings): Settings => {
    const own = { ...settings, deny: [...settings.deny, ...(project.config.deny ?? [])] };
    const stricter = withSettingsFiles(own, withoutSensitiveParts(project));
    if (!base || isDeepStrictEqual(asStored(project.hooks), settings.hooks ?? [])) return stricter;
    if (isTrusted(home, repository.commonDir, project))
      return { ...stricter, hooks: project.hooks };

    onWarning?.(
      "The repository's hooks differ from the run's, which it keeps. Read them, run `partitur trust`, and then `sync` or `continue` again.",
    );
    return stricter;
  };
  return { project, over };
}

/** For a run that is continued. Hooks come from the commit that it will catch up with, since their scripts will. */
export async function withRenewedRules(
  settings: Settings,
  location: Location,
  { origin, follows = 'HEAD' }: Beginning,
  options: Options & { from?: string; undo?: string },
): Promise<Settings> {
  const source = options.undo === undefined && (options.from ?? follows);
  const base = (source && (await resolveCommit(location.repository, source))) || origin;
  return (await readRules(location, base, options)).over(settings);
}

/** Does the same in a live run. */
export function ruleRenewer(location: Location, toolbox: Toolbox, options: Options): RenewRules {
  return async (hooksAt, { view, tell }) => {
    // `continue` has just done it.
    if (runIs(view, 'reopening')) return undefined;

    try {
      const { project, over } = await readRules(location, hooksAt, options);

      // Nothing is awaited from here to the record, or a rule that was granted meanwhile would be lost.
      const rules = { settings: over(settingsOf(view)), project };
      const settings = asStored(withAgentsUnder(rules, view, options));
      toolbox.assertRulesApply(settings.deny);
      if (!isDeepStrictEqual(settings, asStored(settingsOf(view))))
        await tell([keep('settings', settings)]);
      return undefined;
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;

      options.onWarning?.(`The run keeps the rules that it had: ${error.message}`);
      return error.message;
    }
  };
}
