import { isAgent } from '../../../machines/shared/agents.ts';
import { UsageError } from '../../../machines/shared/errors.ts';
import { providerOf } from '../../../machines/shared/model-ids.ts';
import { namedModels } from '../../../machines/shared/prices.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import { lackOfKey } from '../../agents/obstacles.ts';
import type { Model } from '../../model/model.ts';
import { providersFor } from '../../model/providers/index.ts';
import { createRouter } from '../../model/router.ts';
import type { ResumeOptions } from '../options.ts';
import { DEFAULT_SETTINGS } from './settings.ts';

/** Without `settings`, as for a standby that may get any run, one provider is enough. */
export function assertModelIsReachable(options: ResumeOptions, settings?: Settings): void {
  for (const [name, program] of Object.entries(settings?.agents ?? {})) {
    const lack = lackOfKey(program, options.env ?? process.env);
    if (lack) throw new UsageError(`agent:${name} cannot be a teammate here. ${lack.text}`, lack);
  }
  if (options.model) return;

  const providers = providersFor(options);
  if (!settings && Object.values(providers).some((one) => one.hasCredentials())) return;

  const flag = settings && isAgent(settings.model) ? '--lead-model' : '--model';
  for (const model of settings ? namedModels(settings) : [DEFAULT_SETTINGS.model]) {
    const provider = providers[providerOf(model)];
    if (provider.mayNeedNone || provider.hasCredentials()) continue;

    throw new UsageError(
      providerOf(model) === 'anthropic'
        ? `No API key was found: set ${provider.keyVariable}, or try \`partitur demo\`, which needs none. For another provider, pass ${flag} PROVIDER:MODEL.`
        : `No API key was found for ${model}: set ${provider.keyVariable}.`,
      { code: 'NO_API_KEY' },
    );
  }
}

/** Loads the likely SDK now, while a start waits for git, and not in the way of the first call. */
export function preloadModel(options: ResumeOptions): void {
  if (options.model) return;

  const id = String(options.config?.leadModel ?? DEFAULT_SETTINGS.leadModel);
  providersFor(options)
    [providerOf(id)].load()
    .catch(() => {});
}

/** Loads a provider's SDK with its first call. Acting on a stopped run never needs one. */
export function builtInModel(options: ResumeOptions, { idleTimeoutMs }: Settings): Model {
  return createRouter(providersFor(options), { idleTimeoutMs });
}
