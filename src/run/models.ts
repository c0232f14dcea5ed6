import { UNPRICED_TOKEN_CAP } from '../../machines/limiter/facts.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import { bareId, modelId, providerOf } from '../../machines/shared/model-ids.ts';
import {
  DEFAULT_LEAD_MODEL,
  DEFAULT_MODEL,
  namedModels,
  objectionTo,
  traitsOf,
} from '../../machines/shared/prices.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import { catalogueOf, successorOfRetired } from '../catalogue.ts';
import { providersFor } from '../model/providers/index.ts';
import type { Role } from '../project/roles.ts';
import { visible } from '../project/trust.ts';
import { assertModelIsReachable } from './dependencies.ts';
import type { ResumeOptions, StartOptions } from './options.ts';

/** Which models a run may call, and what it knows of them. */

type Options = Pick<ResumeOptions, 'env' | 'client' | 'model' | 'onWarning'>;

/** Adds the catalogue of each provider that is named. A stored price stays. */
export async function withCatalogue(settings: Settings): Promise<Settings> {
  const { catalogue: stored = {} } = settings;
  const providers = new Set(namedModels(settings).map(providerOf));

  const catalogue = { ...stored };
  for (const listed of await Promise.all([...providers].map(catalogueOf))) {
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

/** The settings of a run that goes on, perhaps with other models or caps. */
export async function withResumedModels(settings: Settings, options: Options): Promise<Settings> {
  const known = await withCatalogue(settings);
  vetModels(known, options, 'A run keeps the "prices" that it started with.');
  assertModelIsReachable(options, known);
  return known;
}

/** Without Anthropic's key, a model that was named for one part plays the other too. */
function withoutUnreachableDefault(settings: Settings, options: StartOptions): Settings {
  const { model, leadModel } = settings;
  if (options.model || providersFor(options).anthropic.hasCredentials()) return settings;

  if (leadModel === DEFAULT_LEAD_MODEL && !options.config?.leadModel) {
    return providerOf(model) === 'anthropic' ? settings : { ...settings, leadModel: model };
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
    for (const model of models) if (typeof model === 'string') otherModels.add(modelId(model));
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

function reasonFor(model: string, objection: 'provider' | 'price'): string {
  if (objection === 'provider') return `it names ${visible(model)}, and you named no Claude model.`;

  const successor = successorOfRetired(model);
  return successor
    ? `Anthropic has retired its ${visible(model)}. Name ${successor} there.`
    : `its ${visible(model)} has no known price. Add one to "prices" in partitur.json.`;
}
