import { isDeepStrictEqual } from 'node:util';
import { LEAD } from '../../../machines/shared/addresses.ts';
import { isAgent } from '../../../machines/shared/agents.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import { all, settingsOf } from '../../../machines/shared/select.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import { listOf } from '../../../machines/shared/text.ts';
import { stateOf, type View } from '../../../machines/shared/view.ts';
import type { Config } from '../../project/config.ts';
import { overlay } from './settings.ts';

/** A single teammate is stopped only once the run goes on, so the whole run must be. */
export const CHANGE_THE_TEAM =
  'save the work with `partitur stop`, and give --model to `partitur continue "TEXT"` or `partitur batch --retry`.';

/** A conversation cannot pass between a model and an agent program, nor between two programs. */
function assertNobodyChangesKind(view: View, old: string[], model: string): void {
  const { replacedModels = {} } = settingsOf(view);
  const replaced = new Map(Object.entries(replacedModels));

  const moved = all(view, 'teammate')
    .filter((teammate) => stateOf(teammate) !== 'SHUTDOWN')
    .map(({ context }) => ({ ...context, model: replaced.get(context.model) ?? context.model }))
    .filter(({ model: from }) => old.includes(from) && from !== model)
    .filter(({ model: from }) => isAgent(from) || isAgent(model));
  if (!moved[0]) return;

  throw new UsageError(
    `--model would move ${listOf(
      moved.map(({ name }) => name),
      10,
    )} from ${moved[0].model} to ${model}, and an agent program shares its conversation with nothing else. Leave --model out, or ${CHANGE_THE_TEAM}`,
  );
}

/** `model` takes the place of the teammates' old one, and of any on which a teammate paused the run. */
function replacedModels(view: View, model: string): Record<string, string> {
  const stored = settingsOf(view);
  const blocked = all(view, 'turn')
    .map(({ context }) => context)
    .filter(
      ({ isBlocked, member, profile }) => isBlocked && member !== LEAD && profile !== 'reviewer',
    );
  const old = [stored.model, ...blocked.map((turn) => turn.model)];
  assertNobodyChangesKind(view, old, model);

  // A teammate that is given a model by name later must not become a program, nor the reverse.
  const pairs: [string, string][] = [
    ...Object.entries(stored.replacedModels ?? {}).map(([from, to]): [string, string] => [
      from,
      old.includes(to) ? model : to,
    ]),
    ...old.map((from): [string, string] => [from, model]),
  ];
  return Object.fromEntries(
    pairs.filter(([from, to]) => from !== model && !isAgent(from) && !isAgent(to)),
  );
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

/** An outcome that was reached without these must not pass for one that was reached with them. */
const DECISIVE: (keyof Config)[] = [
  ...(['check', 'noCheck', 'setup', 'noSetup', 'checkTimeout', 'review'] as const),
  ...(['protect', 'mayChange', 'deny', 'env', 'forward', 'sandbox'] as const),
  ...(['model', 'leadModel', 'effort', 'leadEffort'] as const),
];

/** Settings without the notes on where they came from. */
function inEffect({ setup, detected: _, without: __, budgetIsSet: ___, ...rest }: Settings) {
  return { ...rest, setup: setup?.command, review: Boolean(rest.review) };
}

/**
 * A resume of a finished run only repeats its outcome. A script that passes caps cannot know that
 * the run has finished, so what only steers further work is no error.
 */
export function assertNothingNew(view: View, config: Config, warn?: (warning: string) => void) {
  const under = (given: Config) => inEffect(overlay(settingsOf(view), given));
  const changing = (Object.keys(config) as (keyof Config)[]).filter(
    (name) => !isDeepStrictEqual(under({ [name]: config[name] }), under({})),
  );
  const decisive = changing.filter((name) => DECISIVE.includes(name));
  if (changing.length === 0) return;

  const flags = (decisive.length > 0 ? decisive : changing).map(
    (name) => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`,
  );
  const words = `The run has finished, so ${new Intl.ListFormat('en').format(flags)} would change nothing. Give ${flags.length > 1 ? 'them' : 'it'} to \`partitur continue\`.`;
  if (decisive.length > 0) throw new UsageError(words, { code: 'RUN_ENDED' });
  warn?.(words);
}
