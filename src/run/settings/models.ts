import { isDeepStrictEqual } from 'node:util';
import { UNPRICED_TOKEN_CAP } from '../../../machines/limiter/facts.ts';
import { isAgent } from '../../../machines/shared/agents.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import { nearestEffort } from '../../../machines/shared/model.ts';
import { bareId, modelId, providerOf } from '../../../machines/shared/model-ids.ts';
import {
  DEFAULT_LEAD_MODEL,
  DEFAULT_MODEL,
  namedModels,
  type Objection,
  objectionTo,
  providersInUse,
  traitsOf,
} from '../../../machines/shared/prices.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import { catalogueOf, successorOfRetired } from '../../catalogue.ts';
import { providersFor } from '../../model/providers/index.ts';
import type { Role } from '../../project/roles.ts';
import { isTrusted, visible } from '../../project/trust.ts';
import type { Location } from '../location/location.ts';
import type { ResumeOptions, StartOptions } from '../options.ts';
import { assertModelIsReachable } from './model-access.ts';
import { projectNow } from './project-settings.ts';

/** Which models a run may call, and what it knows of them. */

type Options = Pick<ResumeOptions, 'config' | 'env' | 'client' | 'model' | 'onWarning'>;

/** Adds the catalogue of each provider that is named. A stored price stays. */
export async function withCatalogue(settings: Settings): Promise<Settings> {
  const { catalogue: stored = {} } = settings;

  const catalogue = { ...stored };
  for (const listed of await Promise.all(providersInUse(settings).map(catalogueOf))) {
    for (const [id, traits] of Object.entries(listed)) {
      const { longPrompt: _, ...rest } = traits;
      const { price, longPrompt } = stored[id]?.price ? stored[id] : traits;
      catalogue[id] = { ...rest, price, ...(longPrompt && { longPrompt }) };
    }
  }
  return { ...settings, catalogue };
}

/** Refuses models that a budget could not count, and says what else the user must know of them. */
function vetModels(settings: Settings, options: Options, howToPrice: string): void {
  vetEfforts(settings, options);

  for (const model of namedModels(settings)) {
    if (!bareId(model)) {
      throw new UsageError(`"${model}" names a provider and no model. Write ${model}MODEL.`);
    }
    if (traitsOf(model, settings).price) continue;

    explainRetirement(model, options);
    const { budgetIsSet, teamBudget, taskBudget, maxTokens } = settings;
    const hasOwnBudget = model === settings.model && (teamBudget ?? taskBudget) !== null;
    if (budgetIsSet || hasOwnBudget) {
      throw new UsageError(
        `A budget needs the price of ${model}, which is not in the catalogue. Check the id, or cap the run with --max-tokens alone. ${howToPrice}`,
      );
    }

    const cap = maxTokens ?? UNPRICED_TOKEN_CAP;
    options.onWarning?.(
      `${model} has no known price, so the budget does not count its calls, and the run pauses at ${cap} tokens (--max-tokens). ${howToPrice}`,
    );
  }
}

/** A level that was just asked for, and that its model does not take, must not pass in silence. */
function vetEfforts(settings: Settings, { config = {}, onWarning }: Options): void {
  const asked = [
    ['--effort', config.effort, settings.model],
    ['--lead-effort', config.leadEffort, settings.leadModel],
  ] as const;

  for (const [flag, wanted, model] of asked) {
    const nearest = nearestEffort(wanted, traitsOf(model, settings));
    if (nearest === wanted || isAgent(model)) continue;

    if (!nearest) throw new UsageError(`${model} has no levels of effort. Leave ${flag} out.`);
    onWarning?.(`${model} does not take the effort ${wanted}, so it gets ${nearest}.`);
  }
}

function explainRetirement(model: string, options: Options): void {
  const successor = successorOfRetired(model);
  if (!successor) return;

  const advice = `Anthropic has retired ${model}. Use ${successor}.`;
  const { env = process.env, client, model: own } = options;
  if (!own && !client && !env.ANTHROPIC_BASE_URL?.trim()) {
    throw new UsageError(advice, { code: 'MODEL_UNAVAILABLE' });
  }
  options.onWarning?.(`${advice} The run goes on, in case your endpoint still serves it.`);
}

/** A paused run may need a window or a price that partitur.json has gained. A stored price stays. */
export async function withPricesNow(settings: Settings, location: Location, options: Options) {
  const { prices } = settings;
  const { repository, home } = location;
  const project = await projectNow(repository, options.env);

  const now = { ...prices };
  for (const [model, entry] of Object.entries(project?.config.prices ?? {})) {
    const { window: _window, maxOutput: _maxOutput, ...stored } = prices[model] ?? {};
    if (!options.config?.prices?.[model]) now[model] = { ...prices[model], ...entry, ...stored };
  }
  if (!project || isDeepStrictEqual(now, prices)) return settings;
  if (isTrusted(home, repository.commonDir, project)) return { ...settings, prices: now };

  options.onWarning?.(
    'The run goes on without the "prices" of partitur.json. They need `partitur trust`.',
  );
  return settings;
}

/** A run that goes on may have other models or caps. */
export function vetResumedModels(settings: Settings, options: Options): void {
  vetModels(
    settings,
    options,
    'A price goes under "prices" in partitur.json, which then needs `partitur trust`.',
  );
  assertModelIsReachable(options, settings);
}

/** Without Anthropic's key, a model that was named for one part plays the other too. */
function withoutUnreachableDefault(settings: Settings, options: StartOptions): Settings {
  const { model, leadModel } = settings;
  if (options.model || providersFor(options).anthropic.hasCredentials()) return settings;

  if (leadModel === DEFAULT_LEAD_MODEL && !options.config?.leadModel) {
    const canLead = !isAgent(model) && providerOf(model) !== 'anthropic';
    return canLead ? { ...settings, leadModel: model } : settings;
  }
  if (model === DEFAULT_MODEL && !options.config?.model && providerOf(leadModel) !== 'anthropic') {
    return { ...settings, model: leadModel };
  }
  return settings;
}

/**
 * The models of a new run. `roles` have passed trust, so one with a prefix names its provider.
 * A role whose model may not be chosen keeps the run's.
 */
export async function chooseModels(given: Settings, roles: Role[], options: StartOptions) {
  const base = withoutUnreachableDefault(given, options);
  const naming = (models: (string | undefined)[], settings: Settings) => {
    const otherModels = new Set(settings.otherModels);
    for (const model of models) {
      if (typeof model === 'string' && !isAgent(model)) otherModels.add(modelId(model));
    }
    return { ...settings, ...(otherModels.size > 0 && { otherModels: [...otherModels] }) };
  };

  const ofTeammates = Array.isArray(options.teammates) ? options.teammates : [];
  const byUser = naming(
    ofTeammates.map((teammate) => teammate?.model),
    base,
  );
  const ofRoles = roles.flatMap(({ model }) =>
    model && providerOf(model) !== 'anthropic' ? model : [],
  );
  const widest = await withCatalogue(naming(ofRoles, byUser));

  const kept = roles.map(({ isUsers: _, ...role }) => {
    const objection = role.model && objectionTo(role.model, widest);
    if (!role.model || !objection) return role;

    options.onWarning?.(
      `The role ${visible(role.name)} uses ${widest.model}: ${reasonFor(role.model, objection)}`,
    );
    return { ...role, model: undefined };
  });

  const used = ofRoles.filter((model) => kept.some((role) => role.model === model));
  const settings = await withCatalogue(naming(used, byUser));
  vetModels(settings, options, 'A price goes under "prices" in partitur.json.');
  return { settings, roles: kept };
}

function reasonFor(model: string, objection: Objection): string {
  if (objection === 'agent') return `${visible(model)} is no agent program of this run.`;
  if (objection === 'provider') return `it names ${visible(model)}, and you named no Claude model.`;

  const successor = successorOfRetired(model);
  return successor
    ? `Anthropic has retired its ${visible(model)}. Name ${successor} there.`
    : `its ${visible(model)} has no known price. Add one to "prices" in partitur.json.`;
}
