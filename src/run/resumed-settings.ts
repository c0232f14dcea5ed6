import { LEAD } from '../../machines/shared/addresses.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import { all, settingsOf } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import type { View } from '../../machines/shared/view.ts';
import type { Config } from '../project/config.ts';
import { overlay } from './settings.ts';

/** `model` takes the place of the teammates' old one, and of any on which a teammate paused the run. */
function replacedModels(view: View, model: string): Record<string, string> {
  const stored = settingsOf(view);
  const blocked = all(view, 'turn')
    .map(({ context }) => context)
    .filter(
      ({ isBlocked, member, profile }) => isBlocked && member !== LEAD && profile !== 'reviewer',
    );
  const old = [stored.model, ...blocked.map((turn) => turn.model)];

  const pairs = [
    ...Object.entries(stored.replacedModels ?? {}).map(([from, to]) => [
      from,
      old.includes(to) ? model : to,
    ]),
    ...old.map((from) => [from, model]),
  ];
  return Object.fromEntries(pairs.filter(([from]) => from !== model));
}

/** The settings of a stored run, with those of a resume laid over them. */
export function resumedSettings(view: View, config: Config): Settings {
  const settings = overlay(settingsOf(view), config);

  if (settings.lead === 'program' && !settings.review && (config.leadModel ?? config.leadEffort)) {
    throw new UsageError(
      "A program leads this run, so it has no use for the Lead's model or effort. Use --model and --effort for its teammates.",
    );
  }
  return config.model
    ? { ...settings, replacedModels: replacedModels(view, settings.model) }
    : settings;
}

const MODEL_FLAGS = [
  ['model', '--model'],
  ['leadModel', '--lead-model'],
  ['effort', '--effort'],
  ['leadEffort', '--lead-effort'],
] as const;

/** A resume of a finished run only repeats its outcome, which must not pass for another model's. */
export function assertSameModels(view: View, config: Config): void {
  const stored = settingsOf(view);
  const [, flag] =
    MODEL_FLAGS.find(([name]) => config[name] && config[name] !== stored[name]) ?? [];
  if (!flag) return;

  throw new UsageError(
    `The run has finished, so ${flag} would change nothing. Give it to \`partitur continue "TEXT"\`.`,
    { code: 'RUN_ENDED' },
  );
}
